"""The scikit-learn estimators, which join the learning with a preset for each kind of string."""
