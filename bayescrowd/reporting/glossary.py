"""What each column of a report's tables means."""

_QUESTION = {"question": "The question that the row is about."}
_SHARED = _QUESTION | {
    "item": "The item's id.",
    "annotator": "The annotator's id.",
    "count": "The number of labels.",
}

SCORES = {
    "accuracy": "The share of items whose consensus is the gold class.",
    "average_recall": "That share within each gold class, averaged so that rare ones count alike.",
    "log_loss": "Minus the mean log probability of the gold class. Lower is better.",
    "ece": "The mean gap between confidence and accuracy. Lower is better.",
    "mae": "The mean distance between the consensus and gold.",
    "rmse": "The root of the mean squared distance, which weighs large errors more.",
    "correlation": "Of the consensus with gold.",
    "coverage": "The share of 90% intervals that hold the gold. It should be near 0.9.",
}

CHAINS = _QUESTION | {
    "variable": "A quantity of the model. Of one with many entries, the worst is shown.",
    "r_hat": "How much the chains disagree. It should be near 1.",
    "ess_bulk": "How many independent draws its mean rests on. It should be 100 or more.",
    "ess_tail": "The same for the ends of its interval.",
}

ITEMS = _SHARED | {
    "label": "The consensus: the most probable class.",
    "confidence": "The probability that the consensus is right.",
    "entropy": "The doubt over all classes, in nats. 0 is none.",
    "tied": "Whether another class is just as probable.",
    "support": "How many of the labels agree with the consensus.",
    "mean": "The consensus: the expected true rating.",
    "sd": "How far the true rating may be from the mean, as a standard deviation.",
    "lower": "The lower end of the true rating's 90% interval.",
    "upper": "Its upper end.",
    "gold": "The true value that came with the data.",
    "gold_probability": "The probability of the gold class, or of a gold rating so far off.",
    "disputed": "Whether the crowd firmly disagrees with the gold.",
    "difficulty": "Higher for an item that annotators find hard.",
    "item_precision": "Below 1, its ratings scatter more than those of most items.",
    "unexplained": "How far its truth may lie from what the known items predict, in sds.",
}

ANNOTATORS = _SHARED | {
    "workload": "Their share of all labels.",
    "accuracy": "How often their label is expected to be right. For a vote, how often it agrees.",
    "competence": "How much one of their labels says about the truth. Higher is better.",
    "lower": "The lower end of the 90% interval of their accuracy or competence.",
    "upper": "Its upper end.",
    "spammer": "The probability that their labels ignore the truth.",
    "adversary": "The probability that their labels run against the truth.",
    "skill": "How well they know the answer, as opposed to guessing. Higher is better.",
    "copied": "The share of their labels that are copies of someone else's.",
    "sway": "How readily a misleading item misleads them.",
    "ability": "Higher is better. At 0 they guess.",
    "drift": "How their skill changes with time. Below 0 they get worse.",
    "lean": "Above 0, they favour the higher classes.",
    "blur": "How often they stray to neighbouring classes. Lower is better.",
    "community": "The group of like annotators to which they most probably belong.",
    "community_probability": "The probability that they belong to it.",
    "scale": "Above 1, they spread their ratings wider than the crowd does.",
    "bias": "How much higher than the crowd they rate a middling item.",
    "precision": "1 over the variance with which one of their ratings places an item.",
    "exposure": "The level of the items that they were given, which is not counted as bias.",
}

RATES = _QUESTION | {
    "group": "The items that the row is about.",
    "class": "The true class whose share of those items is estimated.",
    "mean": "The expected share, or for ratings the expected mean of the true ratings.",
    "lower": "The lower end of its 90% interval, which allows for the error that a crowd shares.",
    "upper": "Its upper end.",
    "highest": "The probability that no other group's is higher.",
}

PAIRS = _QUESTION | {
    "first": "One annotator of the pair.",
    "second": "The other.",
    "correlation": "Of their errors. At 0 they err independently, and at 1 always together.",
    "overlap": "The number of items that both labelled.",
    "agreement": "The share of those items on which they gave the same label.",
}

OF_THE_MODEL = "A quantity that this model defines. See the model's documentation."
