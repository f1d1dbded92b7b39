"""How many real labels the rule for folders' names misses, and how many empty names it takes.

Usage: python benchmarks/labels.py [FILE.tsv]
Each line of the file has `label` or `empty`, a language and a name.
"""

import csv
import sys
from pathlib import Path

from dedupd.daemon.policy.labels import labels_in


def main() -> None:
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("folder_names.tsv")
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for kind in ("label", "empty"):
        found = {name: labels_in([name]) for judged, _, name in rows if judged == kind}
        wrong = [name for name, labels in found.items() if bool(labels) != (kind == "label")]
        keeping = sum(label.is_a_loss for labels in found.values() for label in labels)
        fault = "missed" if kind == "label" else "taken"
        print(f"{kind}: {len(found)} names, {len(wrong)} {fault}, {keeping} would keep a file")
        print("   ", " | ".join(wrong))


if __name__ == "__main__":
    main()
