"""The tree grower that the fuzzy, credal, C4.5 and SVM learners share."""
