"""img2table with RapidOCR on pictures of tables, as JSON lines. Needs img2table, rapidocr and onnxruntime.

python ocr_tables.py PICTURE...

It straightens each page and looks for tables without ruling too, as inkdigit does.
"""

import json
import sys

from img2table.document import Image
from img2table.ocr import RapidOCR

if __name__ == "__main__":
    ocr = RapidOCR(params={"Global.log_level": "error"})
    for name in sys.argv[1:]:
        found = Image(name, detect_rotation=True).extract_tables(ocr=ocr, borderless_tables=True)
        tables = [
            {"cells": [[{"text": x.value or ""} for x in row] for row in each.content.values()]} for each in found
        ]
        print(json.dumps({"file": name, "tables": tables}))
