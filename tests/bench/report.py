"""Markdown tables, printed a row at a time, so that a run that is cut off keeps what it has measured."""


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|", flush=True)


def share_text(differing, total):
    """A share that would round to zero must not pass for an exact result."""
    return "none" if not differing else "under 1%" if differing < total / 100 else f"{differing / total:.0%}"


def not_run(reason):
    lines = [line.strip() for line in str(reason).splitlines() if line.strip()]
    return "not run: " + " ".join(lines).replace("|", "/")[:300]
