"""Editing a workbook as a spreadsheet does: by openpyxl, or in a real LibreOffice."""

import io
import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import PATIENCE_SECONDS

DEBIAN_PYTHON = "/usr/bin/python3"


class Window:
    """An open workbook, which goes on naming the version that it was made from."""

    def __init__(self, content, author=None):
        self.book = pytest.importorskip("openpyxl").load_workbook(io.BytesIO(content))
        self.book.properties.lastModifiedBy = author
        self.sheet = self.book.active

    def set(self, **cells):
        for name, value in cells.items():
            self.sheet[name] = value
        return self

    def rows(self):
        return [list(row) for row in self.sheet.iter_rows(min_row=2, values_only=True)]

    def fill(self, rows):
        self.sheet.delete_rows(2, self.sheet.max_row)
        for line, row in enumerate(rows, 2):
            for column, value in enumerate(row, 1):
                self.sheet.cell(line, column, value)
        return self

    def saved(self):
        file = io.BytesIO()
        self.book.save(file)
        return file.getvalue()


@contextmanager
def libreoffice(profile):
    """Gives office(COMMAND, ...), for the commands of office_driver.py."""
    lacks_uno = subprocess.run([DEBIAN_PYTHON, "-c", "import uno"]).returncode
    if lacks_uno or not shutil.which("soffice"):
        pytest.skip("LibreOffice or python3-uno is not installed")
    words = [DEBIAN_PYTHON, Path(__file__).with_name("office_driver.py"), profile]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as driver:
        def office(*command):
            print(json.dumps(command, default=str), file=driver.stdin, flush=True)
            return json.loads(driver.stdout.readline())

        try:
            yield office
        finally:
            driver.stdin.close()
            driver.wait(PATIENCE_SECONDS)
