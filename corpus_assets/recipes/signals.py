"""What each signal means, by the step that measures it. A ratio with nothing to divide by is 0."""

# Each line edit, in order, and the name under which it is counted.
LINE_EDITS = {
    "max_line_word_length": "long_word",
    "remove_citations": "citation",
    "drop_unfinished_lines": "unfinished",
    "min_line_words": "few_words",
    "drop_javascript_lines": "javascript",
    "drop_policy_lines": "policy",
}

SIGNALS_BY_STEP = {
    "size": {
        "raw_words": "Words of the text as read.",
        "raw_bytes": "UTF-8 bytes of the text as read.",
        "words": "Words, after any repair.",
        "final_words": "Words after all edits.",
        "final_bytes": "UTF-8 bytes after all edits.",
        "raw_blank": "1 if the text as read is empty or all white space.",
        "blank": "1 if nothing but white space is left after all edits.",
        "repaired": "1 if mojibake was repaired.",
        "redacted_email": "E-mail addresses replaced.",
        "redacted_ip": "Public IP addresses replaced.",
        "redacted_phone": "Phone numbers replaced.",
    },
    "domains": {"blocked_domain": "1 if the URL's host is a listed domain or under one. Null without a URL."},
    "urls": {"blocked_url": "1 if the URL starts with a listed prefix. Null without a URL."},
    "language": {
        "language": "The top label of fastText's lid.176 on a sample spread through the text.",
        "language_score": "That label's probability.",
    },
    "mojibake": {"mojibake_ratio": "Replacement characters, C1 controls and unrepaired mojibake, over characters."},
    "stopwords": {"stopword_ratio": "Stop words of the text's language, over words. Null for a language with no list."},
    "quality": {
        "symbol_ratio": "Characters that are no letter, digit, mark or white space, over characters.",
        "caps_ratio": "Words of two or more letters, all capitals, over words.",
        "mean_word_length": "Characters in words, over words. Null if most are Thai, Lao, Khmer or the like.",
        "hash_ratio": "`#` tokens, over tokens.",
        "ellipsis_ratio": "Each `…` and each three dots in a row, over tokens.",
        "alphabetic_ratio": "Tokens with a letter, over tokens.",
        "gopher_stopwords": "How many of the, be, to, of, and, that, have, with occur in lower case.",
        "duplicate_line_ratio": "Later copies of a line, over lines.",
        "duplicate_line_char_ratio": "Characters in later copies of a line, over characters.",
        "duplicate_paragraph_ratio": "Later copies of a paragraph, over paragraphs.",
        "duplicate_paragraph_char_ratio": "Characters in later copies of a paragraph, over characters.",
        "ellipsis_ending": "1 if the last line ends in `...` or `…`.",
        "lines_with_ellipsis_ratio": "Lines that end in `...` or `…`, over lines.",
        "bullet_line_ratio": "Lines that start with `•` or `-`, over lines.",
        "short_punctuated_lines": "Lines of under three white-space words that end in an end mark.",
        "bare_javascript_lines": "Lines that are just `javascript`, in any case.",
    },
    "repetition": {
        f"top_{n}gram_ratio": f"The most frequent {n} tokens in a row: count times length, over characters."
        for n in range(2, 5)
    }
    | {
        f"duplicate_{n}gram_ratio": f"Characters in repeats of {n} tokens in a row, over characters."
        for n in range(5, 11)
    },
    "phrases": {"repeated_phrases": "Runs of `repeated_phrase_words` words that also stand earlier."},
    "line_edits": {
        "lorem_ipsum_lines": "Lines with `lorem ipsum`, in any case, that no earlier line rule dropped.",
        "curly_bracket_lines": "Lines with `{` that no earlier line rule dropped.",
    }
    | {f"{name}_lines": f"Lines that `{key}` dropped or changed." for key, name in LINE_EDITS.items()}
    | {f"{name}_bytes": f"Bytes that `{key}` removed." for key, name in LINE_EDITS.items()},
    "edited": {
        "characters": "Characters after line edits.",
        "sentences": "Sentences after line edits.",
        "punctuated_line_ratio": "Edited lines that end in an end mark, over edited lines.",
        "short_line_ratio": "Edited lines of 30 characters or fewer, over edited lines.",
        "edited_duplicate_char_ratio": "Characters in later copies of an edited line, over all but breaks.",
        "newline_ratio": "Line breaks over tokens, after line edits.",
    },
    "blocked_words": {"blocked_word_count": "Places where a listed word or phrase stands, after line edits."},
    "classifier": {"quality_score": "The classifier's probability that the text is like its good examples."},
    "pareto": {"pareto_shortfall": "How far the Pareto draw falls short of 1 - `quality_score`, or 0."},
    "perplexity": {"perplexity": "Under the model of the text's language. Null without a model or a term."},
    "buckets": {"perplexity_bucket": "`head`, `middle` or `tail`, by percentile within the language."},
}
SIGNALS = {name: meaning for signals in SIGNALS_BY_STEP.values() for name, meaning in signals.items()}
