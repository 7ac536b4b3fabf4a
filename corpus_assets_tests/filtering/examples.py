"""For every rule, a setting with a text that just passes it and one that just fails."""

ENGLISH = (
    "The ferry leaves the harbour at dawn, and most of the people on board are asleep before it has "
    "passed the lighthouse. Those who stay awake drink coffee on the upper deck and watch the gulls "
    "follow in its wake."
)
GERMAN = (
    "Die Fähre verlässt den Hafen im Morgengrauen, und die meisten Leute an Bord schlafen schon, bevor "
    "sie den Leuchtturm passiert hat. Wer wach bleibt, trinkt auf dem Oberdeck Kaffee und schaut den "
    "Möwen zu."
)
FRENCH = (
    "Le bateau quitte le port à l'aube, et la plupart des gens à bord dorment avant qu'il ait passé le "
    "phare. Ceux qui restent éveillés boivent du café sur le pont et regardent les mouettes qui suivent "
    "son sillage."
)
CHINESE = (
    "渡轮在黎明时分离开港口，船上的大多数人在经过灯塔之前就已经睡着了。醒着的人在甲板上喝咖啡，看着海鸥跟在船的后面飞。"
)


def _ngram_examples():
    for n in range(2, 11):
        phrase = " ".join("abcdefghij"[:n])
        text = f"{phrase} x {phrase} "
        key, characters = (f"max_top_{n}gram_ratio", 2 * len(phrase)) if n < 5 else (f"max_duplicate_{n}gram_ratio", n)
        yield key, (characters / 100, text.ljust(100, "z"), text.ljust(99, "z"))


EXAMPLES = {
    "languages": (["en", "fr"], FRENCH, GERMAN),
    "min_language_score": (0.65, ENGLISH, "ok si no 12"),
    "max_mojibake_ratio": (0.1, "caf\ufffd noir.", "caf\ufffd noir"),
    "min_words": (3, "one two three", "one , two"),
    "max_symbol_ratio": (0.2, "abcd!", "abc!"),
    "max_caps_ratio": (0.2, "NOW I see a Cat", "NOW I see Cats"),
    "max_duplicate_line_ratio": (0.5, "a\na", "a\na\na"),
    "max_duplicate_paragraph_ratio": (0.5, "a\na\n\na\na", "a\n\na\n\na"),
    "min_stopword_ratio": (
        0.25,
        "tHe horses kept running through fields every morning",
        "horses keep running through green fields",
    ),
    "ban_ellipsis_ending": (True, "So... it ends.", "So it ends… \n"),
    "max_mean_word_length": (4, "abc abcde", "abcd abcde"),
    "max_lines_with_ellipsis_ratio": (0.5, "a...\nb", "a...\nb…\nc"),
    "max_duplicate_paragraph_char_ratio": (0.25, "a\n\na", "ab\n\nab"),
    "max_duplicate_line_char_ratio": (0.4, "ab\nab", "abc\nabc"),
    **dict(_ngram_examples()),
    "max_words": (2, "one, two", "one two three"),
    "min_mean_word_length": (3, "ab abcd", "ab abc"),
    "max_hash_ratio": (0.25, "#a b c", "#a b"),
    "max_ellipsis_ratio": (0.25, "a... b c", "a… b"),
    "max_bullet_line_ratio": (0.5, "- a\nb", "- a\n • b\nc"),
    "min_alphabetic_ratio": (0.8, "a " * 80 + "1 " * 20, "a " * 79 + "1 " * 21),
    "min_gopher_stopwords": (2, "the end of it", "the end, the end"),
    "ban_lorem_ipsum": (True, "lorem, ipsum", "Lorem Ipsum dolor"),
    "ban_curly_bracket": (True, "f(x) }", "f(x) {"),
    "min_sentences": (3, "One. Two!\nThree", "One. Dr. Two."),
    "min_characters": (3, "été", "ét"),
    "max_characters": (3, "été", "étés"),
    "ban_short_punctuated_line": (True, "Home\nRead some more.", "Home\nRead more."),
    "ban_javascript_line": (True, "I like JavaScript", "Home\n JavaScript \nAbout"),
    "repeated_phrase_words": (3, "a b c a b d", "a b c, a b c"),
    "min_punctuated_line_ratio": (0.5, "a.\nb", "a.\nb\nc"),
    "max_short_line_ratio": (0.5, "a\n" + "é" * 31, "a\n" + "é" * 30),
    "max_edited_duplicate_char_ratio": (0.25, "a\na\nbc", "a\na\nb"),
    "max_newline_ratio": (0.25, "a b\nc d", "a b\nc"),
}
