"""Draws docs/demo.svg from a real run: CLICOLOR_FORCE=1 examples/demo.sh | python3 examples/picture.py"""

import re
import sys
from html import escape

STYLES = {"1": 'font-weight="bold"', "2": 'opacity=".6"', "31": 'fill="#ff7b72"', "32": 'fill="#7ee787"'}
LINE_HEIGHT = 18
LETTER_WIDTH = 7.9
COLOUR = re.compile(r"\x1b\[(\d*)m")


def draw(line: str) -> str:
    spans: list[str] = []
    styles = [STYLES["1"], 'fill="#79c0ff"'] if line.startswith("$") else []
    for at, part in enumerate(COLOUR.split(line)):
        if at % 2:
            styles = [*styles, STYLES[part]] if part in STYLES else []
        elif part:
            spans.append(f"<tspan {' '.join(styles)}>{escape(part, quote=False)}</tspan>")
    return "".join(spans)


lines = sys.stdin.read().splitlines()
width = round(LETTER_WIDTH * max(len(COLOUR.sub("", line)) for line in lines)) + 28
print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{LINE_HEIGHT * len(lines) + 24}">')
print('<rect width="100%" height="100%" rx="6" fill="#0d1117"/>')
print('<g font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="13" fill="#e6edf3">')
for row, text in enumerate(lines):
    print(f'<text x="14" y="{26 + LINE_HEIGHT * row}" xml:space="preserve">{draw(text)}</text>')
print("</g></svg>")
