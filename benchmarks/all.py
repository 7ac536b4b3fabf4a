"""Every comparison with a peer, on each text in turn, and then the costs of start-up and of reruns.

    python benchmarks/all.py TEXT [TEXT ...]

Peers are installed into environments of their own on first use.
"""

import subprocess
import sys
from pathlib import Path

texts = sys.argv[1:] or sys.exit(__doc__)
runs = [(script, [text]) for text in texts for script in ("whole_job", "rules", "dedup", "passages")]
for script, arguments in [*runs, ("start_up", []), ("reruns", texts)]:
    print(f"\n## {script}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{script}.py"), *arguments], check=True)
