"""Accuracy, speed and memory beside two peers, on dev. Usage: compare.py DATA [F1]

The shipped model has seen dev, so it is only timed. F1 is that of a model from `rebotica build --without-dev`.
"""

import sys
from pathlib import Path

from measuring import WORK, Cost, annotate, evaluate, fresh, measure

PEERS = {"bert": "mBERT pipeline", "spacy": "spaCy NER"}
PLOT = Path(__file__).parents[1] / "docs" / "accuracy-and-speed.svg"


def main(data: Path, f1: float | None) -> None:
    train, dev = data / "pharmaconer/train", data / "pharmaconer/dev"
    words = sum(len(path.read_text(encoding="utf-8").split()) for path in dev.glob("*.txt"))
    script = [sys.executable, Path(__file__).with_name("peers.py")]
    results: dict[str, tuple[float | None, Cost]] = {}
    for peer, name in PEERS.items():
        if not (WORK / peer).is_dir():
            measure(*script, "train", peer, WORK / peer, train)
        cost = measure(*script, "annotate", peer, WORK / peer, dev, out := fresh(f"{peer}-dev"))
        results[name] = None if peer == "bert" else evaluate("ner", dev, out)["f1"], cost
    results["rebotica"] = f1, annotate(dev, repeats=5)[1]
    plot({name: (words / cost.seconds, score) for name, (score, cost) in results.items()})
    results["rebotica --workers 1"] = f1, annotate(dev, "--workers", 1, repeats=5)[1]
    baseline = results[PEERS["bert"]][1]
    print("| System | NER F1 | Words/s | Speed against mBERT | Peak MB | Memory against mBERT |\n" + "|---" * 6 + "|")
    for name, (score, cost) in results.items():
        speed = f"{words / cost.seconds:,.0f} | {baseline.seconds / cost.seconds:.0f}×"
        memory = f"{cost.megabytes:,.0f} | {cost.megabytes / baseline.megabytes:.2f}×"
        print(f"| {name} | {'' if score is None else f'{score:.3f}'} | {speed} | {memory} |")


def plot(points: dict[str, tuple[float, float | None]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, (speed, score) in points.items():
        if score is None:
            axes.axvline(speed, color="#7a8794", linestyle="--")
            axes.text(speed * 1.08, 0.04, f"{name}\n(speed only)", transform=axes.get_xaxis_transform())
            continue
        point = (speed, score)
        axes.scatter(*point, s=70, color="#0b5cad" if name == "rebotica" else "#7a8794", zorder=2)
        axes.annotate(name, point, (0, 9), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Words a second, whole process", ylabel="NER F1 on PharmaCoNER dev")
    axes.margins(0.3)
    axes.grid(alpha=0.3)
    figure.savefig(PLOT, metadata={"Date": None})


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else None)
