"""Reads a frame with VTK itself."""

import numpy as np
import pytest

vtk_xml = pytest.importorskip("vtkmodules.vtkIOXML")
numpy_support = pytest.importorskip("vtkmodules.util.numpy_support")


def read_frame(path):
    """The centres of the cells, as VTK places them, and the cell arrays by name."""
    is_joined = path.suffix == ".pvtr"
    reader = (vtk_xml.vtkXMLPRectilinearGridReader if is_joined
              else vtk_xml.vtkXMLRectilinearGridReader)()
    reader.SetFileName(str(path))
    reader.Update()
    grid = reader.GetOutput()
    assert grid.GetNumberOfCells() > 0
    bounds = np.array([grid.GetCell(n).GetBounds() for n in range(grid.GetNumberOfCells())])
    data = grid.GetCellData()
    arrays = {data.GetArrayName(n): numpy_support.vtk_to_numpy(data.GetArray(n)).copy()
              for n in range(data.GetNumberOfArrays())}
    return (bounds[:, 0::2] + bounds[:, 1::2]) / 2, arrays
