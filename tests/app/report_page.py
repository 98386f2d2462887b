"""Reads a report.html back: its tables, and the numbers that its drawings show."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
from matplotlib import colormaps, image


def read_png(data):
    """Red, green and blue from 0 to 255, with the bottom row first."""
    return np.rint(image.imread(io.BytesIO(data))[::-1, :, :3] * 255)


def shares_of(pixels, colour_map="viridis"):
    """Where each pixel lies in Matplotlib's colour map, from 0 to 1; NaN if it is not in it."""
    table = colormaps[colour_map](np.arange(256))[:, :3] * 255
    colours, places = np.unique(pixels.reshape(-1, 3), axis=0, return_inverse=True)
    distances = np.linalg.norm(colours[:, None] - table, axis=2)
    shares = np.where(distances.min(axis=1) < 4, distances.argmin(axis=1) / 255, np.nan)
    return shares[places].reshape(pixels.shape[:-1])


class Figure:
    def __init__(self, element):
        self.svg = element.find("svg")
        self.text = " ".join(element.itertext())
        self.keys = ["".join(key.itertext()) for key in element.iter("span")]

    @property
    def png(self):
        return base64.b64decode(self.svg.find("svg/image").get("href").split(",")[1], validate=True)

    @property
    def plane(self):
        """The pixels of a picture that lie inside its axes."""
        window, pixels = self.svg.find("svg"), read_png(self.png)
        density = pixels.shape[1] // int(window.find("image").get("width"))
        return pixels[-density * int(window.get("height")):, :density * int(window.get("width"))]

    def values_at(self, places, axis, labels=None, scale=float):
        """Turns places in the drawing into values, by the labels along an axis."""
        labels = labels or self.svg.findall(f"text[@class='{axis}']")
        slope, offset = np.polyfit([float(label.get(axis)) for label in labels],
                                   [scale(float(label.text)) for label in labels], 1)
        return slope * np.array(places, float) + offset

    @property
    def bar_ends(self):
        """The values at the bottom and top of a linear colour bar."""
        bar = self.svg.find("image")
        top = float(bar.get("y"))
        labels = [text for text in self.svg.findall("text") if text.get("class") is None]
        return self.values_at([top + float(bar.get("height")), top], "y", labels)

    def curve(self, number=0, logarithmic=False, kind="curve"):
        path = self.svg.findall(f"path[@class='{kind}']")[-1 - number].get("d")
        x, y = zip(*re.findall(r"[ML]([\d.]+) ([\d.]+)", path))
        if logarithmic:
            return self.values_at(x, "x"), np.exp(self.values_at(y, "y", scale=np.log))
        return self.values_at(x, "x"), self.values_at(y, "y")

    def lines(self, kind):
        """The x and y of each piece of a path."""
        pieces = self.svg.find(f"path[@class='{kind}']").get("d").split("M")[1:]
        places = [np.array(re.findall(r"([\d.]+) ([\d.]+)", piece)).T for piece in pieces]
        return [(self.values_at(x, "x"), self.values_at(y, "y")) for x, y in places]

    @property
    def shots(self):
        """The time and the pixels of each picture of a film."""
        strip = self.svg.find("svg/g")
        return [(float(label.text.split("=")[1]),
                 read_png(base64.b64decode(picture.get("href").split(",")[1])))
                for label, picture in zip(strip.iter("text"), strip.iter("image"))]

    @property
    def points(self):
        return [self.values_at([dot.get(f"c{axis}") for dot in self.svg.iter("circle")], axis)
                for axis in "xy"]


class Page:
    def __init__(self, folder):
        self.root = ElementTree.parse(folder / "report.html").getroot()  # it is also valid XML
        self.text = " ".join(self.root.find("body").itertext())
        self.figures = {figure.findtext("figcaption"): Figure(figure)
                        for figure in self.root.iter("figure")}

    def rows(self, first_heading):
        """Of all tables with this first heading."""
        return [[cell.text for cell in row] for table in self.root.iter("table")
                if table.findtext("tr/th") == first_heading for row in table[1:]]
