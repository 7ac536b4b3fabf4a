from corpus_assets_tests.reference import rules_page


def test_the_rule_reference_is_current():
    assert rules_page.PAGE.read_text(encoding="utf-8") == rules_page.page(), rules_page.__doc__
