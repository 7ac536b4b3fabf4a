"""The random draw of GPT-3's rule, which keeps a document when the draw exceeds 1 - its quality score."""


def pareto_draw(key: str, alpha: float, seed: int) -> str:
    """SQL for a draw distributed as `numpy.random.pareto(alpha)`, given SQL for the document's key.

    It rests on MD5 because DuckDB's own hash may change between versions.
    """
    digest = f"md5('pareto:{int(seed)}:' || ({key})::VARCHAR)"
    # 13 hexadecimal digits fit a double exactly, and the half keeps the result off 0 and 1.
    uniform = f"(('0x' || left({digest}, 13))::BIGINT::DOUBLE + 0.5) / {16**13}"
    return f"(pow({uniform}, -1 / '{float(alpha)}'::DOUBLE) - 1)"
