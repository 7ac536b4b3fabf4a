"""The filter's learned signals: which model judges whom, its training, and what is drawn from its scores."""
