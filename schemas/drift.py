"""How the use of words differs between groups of documents."""

from dataclasses import replace

from finlake.schemas.columns import CUTOFF, DOC_ID, END, MODEL, MODEL_REVISION, START
from finlake.schemas.table import TEXT_MAP, Column, Table, array_of, struct

WORD = Column("word", "string", "The word or phrase, in lower case.", False)
DIMENSION = Column(
    "dimension", "string", "`year`, `company`, `industry`, `office`, `exchange`, `kind`, or an attribute.", False
)
CLUSTER = Column("cluster", "integer", "Counts the word's clusters from 1, the largest first.", False)
SENTENCE_OFFSET = Column("sentence_offset", "integer", "The `start_offset` of its sentence.", False)
_FIT = (CUTOFF, MODEL, MODEL_REVISION)

_USES = Column("uses", "long", "Sampled uses.", False)
_DOCUMENTS = Column("documents", "long", "The documents that hold them.", False)
_GROUP = (
    Column("group_name", "string", "The year, CIK, SIC code, office or other value.", False),
    _USES,
    _DOCUMENTS,
    Column("apd", "double", "Average cosine distance from its uses to those of each other group.", False),
    Column("shift", "double", "`apd` less the average distance within groups. Near 0 if nothing differs.", False),
    Column("departure", "double", "`shift` less half the groups' mean shift, times `uses / (uses + 20)`.", False),
)
_SPREAD = Column("spread", "double", "Mean squared distance of the word's uses from the centre of all words.", False)
_MEASURES = (
    Column("apd", "double", "Average cosine distance between uses in two groups, over all pairs of groups.", False),
    Column("shift", "double", "`apd` less the average distance within groups. Near 0 if nothing differs.", False),
    Column("p_value", "double", "Of the groups' mean vectors being alike. NULL if each group is one document."),
    Column("variation", "double", "The screen: mean cosine distance from a group's mean vector to the overall.", False),
)

VOCABULARY = Table(
    name="vocabulary",
    row="One word that is frequent enough to study, or that you named.",
    key=("word",),
    columns=(
        WORD,
        Column("sentences", "long", "Sentences that use it. One that a company repeats counts once.", False),
        CUTOFF,
    ),
)

WORD_USES = Table(
    name="word_uses",
    row="One use in a word's sample: the first in its sentence.",
    key=("word", "doc_id", "start_offset"),
    columns=(
        WORD,
        DOC_ID,
        START,
        END,
        SENTENCE_OFFSET,
        Column("text", "string", "The sentence.", False),
        Column("labels", TEXT_MAP, "The document's group in each dimension that it has one in.", False),
        CUTOFF,
    ),
)

WORD_SCREEN = Table(
    name="word_screen",
    row="What the vectors alone say of one word in one dimension. `word_drift` adds what the clusters say.",
    key=("word", "dimension"),
    columns=(
        WORD,
        DIMENSION,
        *_MEASURES,
        Column("is_selected", "boolean", "Named, or in the dimension's top share by `variation`.", False),
        Column("by_group", array_of(struct(_GROUP, lenient=True)), "For each group, as in `word_drift_groups`.", False),
        Column("mean_vector", array_of("float"), "The mean of the word's vectors, each of length 1.", False),
        *_FIT,
    ),
)

WORD_CLUSTERS = Table(
    name="word_clusters",
    row="One kind of use of a word that is selected in any dimension.",
    key=("word", "cluster"),
    columns=(
        WORD,
        CLUSTER,
        _USES,
        Column("share", "double", "Its share of the word's sample.", False),
        Column("keywords", array_of("string"), "The words that set its sentences apart, by tf-idf.", False),
        Column("central_sentences", array_of("string"), "The three nearest to its centre.", False),
        Column("silhouette", "double", "Of the word's whole clustering. NULL if it has one cluster."),
        Column("method", "string", "`kmeans` or `affinity`.", False),
        Column(
            "members",
            array_of(struct([DOC_ID, START], lenient=True)),
            "The `doc_id` and `start_offset` of its rows of `word_uses`, the most central first.",
            False,
        ),
        Column("centre", array_of("float"), "Among vectors of length 1, its mean or its exemplar.", False),
        *_FIT,
    ),
)

WORD_DRIFT_GROUPS = Table(
    name="word_drift_groups",
    row="How far one year, industry or other group stands apart in its use of a word.",
    key=("word", "dimension", "group_name"),
    columns=(
        WORD,
        DIMENSION,
        _GROUP[0],
        Column("rank", "integer", "The word's place in this group, by `score`, from 1.", False),
        Column("score", "double", "`departure / spread`. Comparable only among the words of one run."),
        *_GROUP[1:],
        _SPREAD,
        Column("jsd", "double", "Between its shares and the groups' mean shares. NULL if the word has no clusters."),
        Column("cluster_shares", array_of("double"), "The share of its uses in each cluster, from cluster 1 on."),
        *_FIT,
    ),
)

WORD_DRIFT = Table(
    name="word_drift",
    row="How much the use of one word differs between the groups of one dimension.",
    key=("word", "dimension"),
    columns=(
        WORD,
        DIMENSION,
        Column("rank", "integer", "The default ranking: the word's place in this dimension, by `score`.", False),
        Column(
            "top_group", "string", "The group that stands furthest apart, by `departure`. NULL if there are only two."
        ),
        Column("score", "double", "`(apd + 5 * that group's departure) / spread`. Comparable only within one run."),
        *_MEASURES[:3],
        Column("q_value", "double", "The false discovery rate among the dimension's words, by Benjamini-Hochberg."),
        Column("jsd", "double", "Generalised Jensen-Shannon divergence, in bits. NULL if the word has no clusters."),
        Column("jsd_corrected", "double", "`jsd` less its mean with the documents' groups shuffled."),
        _MEASURES[3],
        _SPREAD,
        Column("clusters", "integer", "The word's clusters."),
        Column("group_count", "integer", "Groups with enough uses.", False),
        replace(_USES, description="Sampled uses in those groups."),
        _DOCUMENTS,
        *_FIT,
    ),
)

WORD_SENSES = Table(
    name="word_senses",
    row="One use of a clustered word in a document from after the cut-off, with the cluster that is nearest.",
    key=("doc_id", "start_offset", "word"),
    columns=(
        DOC_ID,
        START,
        END,
        WORD,
        SENTENCE_OFFSET,
        CLUSTER,
        Column("distance", "double", "From the cluster's centre. A high one suggests a new kind of use.", False),
        *_FIT,
    ),
)
