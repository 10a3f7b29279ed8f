"""A bar chart as SVG text."""

from html import escape

WIDTH, LABELS, LINE = 720, 200, 24


def bars(groups, unit):
    """`groups` are (title, [(label, value)]), each on its own scale and with our bar first."""
    shapes, y = [], 0
    for title, entries in groups:
        y += LINE + 6
        shapes.append(f'<text x="12" y="{y}"><tspan font-weight="bold">{escape(title)}</tspan>, {escape(unit)}</text>')
        for index, (label, value) in enumerate(entries):
            y += LINE
            length = (WIDTH - LABELS - 70) * value / max(value for _, value in entries)
            colour = "#aab" if index else "#27a"
            shapes += [
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(label)}</text>',
                f'<rect x="{LABELS}" y="{y - 14}" width="{length:.0f}" height="18" fill="{colour}"/>',
                f'<text x="{LABELS + length + 6:.0f}" y="{y}">{value:,.0f}</text>',
            ]
    size = f'width="{WIDTH}" height="{y + LINE}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>", ""])
