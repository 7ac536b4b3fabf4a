# The default preset for any language. Stop words follow fastText's lid.176 (Joulin et al. 2016).
filter:
  languages: null
