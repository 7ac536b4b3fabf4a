"""The labels of fastText's lid.176 model, so that a misspelt one is refused before it empties a corpus."""

from corpus_assets.errors import did_you_mean

_LABELS = """
af als am an ar arz as ast av az azb ba bar bcl be bg bh bn bo bpy br bs bxr ca cbk ce ceb ckb co cs
cv cy da de diq dsb dty dv el eml en eo es et eu fa fi fr frr fy ga gd gl gn gom gu gv he hi hif hr
hsb ht hu hy ia id ie ilo io is it ja jbo jv ka kk km kn ko krc ku kv kw ky la lb lez li lmo lo lrc lt
lv mai mg mhr min mk ml mn mr mrj ms mt mwl my myv mzn nah nap nds ne new nl nn no oc or os pa pam pfl
pl pms pnb ps pt qu rm ro ru rue sa sah sc scn sco sd sh si sk sl so sq sr su sv sw ta te tg th tk tl
tr tt tyv ug uk ur uz vec vep vi vls vo wa war wuu xal xmf yi yo yue zh
"""
LANGUAGES = frozenset(_LABELS.split())


def check_languages(languages: list[str] | None) -> list[str] | None:
    for language in languages or ():
        if language not in LANGUAGES:
            hint = did_you_mean(language.lower()[:2], LANGUAGES)
            raise ValueError(f"{language} is not a language code of the model. {hint}")
    return languages
