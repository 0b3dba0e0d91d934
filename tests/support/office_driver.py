"""Runs a LibreOffice with the profile sys.argv[1], and answers each line of JSON with another."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.io import IOException
from com.sun.star.lang import DisposedException
from com.sun.star.table import TableSortField


def connect(office, pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    while office.poll() is None:
        with suppress(NoConnectException):
            context = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
            return context.ServiceManager.createInstance("com.sun.star.frame.Desktop")
        time.sleep(0.1)
    sys.exit("LibreOffice has ended")


class Commands:
    def __init__(self, desktop):
        self.desktop = desktop
        self.book = self.sheet = None

    def open(self, path):
        """Says whether it can be saved."""
        self.book = self.desktop.loadComponentFromURL(
            uno.systemPathToFileUrl(path), "_blank", 0, (PropertyValue("Hidden", 0, True, 0),))
        self.sheet = self.book.Sheets.getByIndex(0)
        return not self.book.isReadonly()

    def type(self, cell, text):
        self.sheet.getCellRangeByName(cell).setFormula(text)

    def enter(self, cell, text):
        """As from the keyboard, so that the cell's format decides what the text becomes."""
        self.sheet.getCellRangeByName(cell).FormulaLocal = text

    def delete(self, line):
        self.sheet.Rows.removeByIndex(line - 1, 1)

    def sort_down(self, cells):
        fields = uno.Any("[]com.sun.star.table.TableSortField",
                         (TableSortField(Field=0, IsAscending=False),))
        self.sheet.getCellRangeByName(cells).sort((PropertyValue("SortFields", 0, fields, 0),))

    def hide(self, line):
        self.sheet.Rows.getByIndex(line - 1).IsVisible = False

    def save(self):
        """Says whether that worked."""
        try:
            self.book.store()
        except IOException:
            return False
        return True

    def close(self):
        self.book.close(True)


def main():
    pipe = f"seriesfs{os.getpid()}"
    with subprocess.Popen(["soffice", "--headless", "--norestore", f"--accept=pipe,name={pipe};urp",
                           f"-env:UserInstallation=file://{sys.argv[1]}"],
                          stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as office:
        commands = Commands(connect(office, pipe))
        try:
            for line in sys.stdin:
                name, *arguments = json.loads(line)
                print(json.dumps(getattr(commands, name)(*arguments)), flush=True)
        finally:
            with suppress(DisposedException):
                commands.desktop.terminate()


if __name__ == "__main__":
    main()
