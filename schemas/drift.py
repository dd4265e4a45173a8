"""How the use of words differs between groups of documents."""

from dataclasses import replace

from finlake.schemas.columns import CUTOFF, DOC_ID, END, KNOWN_AT, MODEL, MODEL_REVISION, START, VINTAGE
from finlake.schemas.table import TEXT_MAP, Column, Table, array_of, struct

WORD = Column("word", "string", "The word or phrase, in lower case.", False)
DIMENSION = Column(
    "dimension",
    "string",
    "`year`, `company`, `industry`, `office`, `exchange`, `kind`, or an attribute. `office` groups the SIC codes of "
    "all years as the SEC's offices did in 2025.",
    False,
)
CLUSTER = Column("cluster", "integer", "The number of the word's cluster, from 1 for the largest.", False)
SENTENCE_OFFSET = Column("sentence_offset", "integer", "The `start_offset` of its sentence.", False)
_KNOWN_AT = replace(
    KNOWN_AT, description="When the last of all the studied documents was public. A later one changes it."
)
_CUTOFF_AND_MODEL = (CUTOFF, MODEL, MODEL_REVISION, _KNOWN_AT)

_USES = Column("uses", "long", "The number of sampled uses of the word.", False)
_DOCUMENTS = Column("documents", "long", "The number of documents that contain those uses.", False)
_GROUP_COLUMNS = (
    Column("group_name", "string", "The year, CIK, SIC code, office or other value.", False),
    _USES,
    _DOCUMENTS,
    Column("apd", "double", "Average cosine distance from this group's uses to those of each other group.", False),
    Column("shift", "double", "`apd` minus the average distance within groups. Near 0 if nothing differs.", False),
    Column("departure", "double", "How far it stands apart: `(shift - mean shift / 2) * uses / (uses + 20)`.", False),
)
_SPREAD = Column("spread", "double", "Mean squared distance of the word's uses from the centre of all words.", False)
_MEASURES = (
    Column("apd", "double", "Average cosine distance between uses in two groups, over all pairs of groups.", False),
    Column("shift", "double", "`apd` minus the average distance within groups. Near 0 if nothing differs.", False),
    Column("p_value", "double", "Tests that the groups' mean vectors are equal. NULL if each group is one document."),
    Column("variation", "double", "Mean cosine distance from each group's mean vector to the overall mean.", False),
)

VOCABULARY = Table(
    name="vocabulary",
    row="One word that is frequent enough to study, or that you named.",
    key=("word",),
    columns=(
        WORD,
        Column("sentences", "long", "The number of sentences with the word. A company's repeats count once.", False),
        CUTOFF,
        _KNOWN_AT,
    ),
)

WORD_USES = Table(
    name="word_uses",
    row="One sampled use of a word. Only a word's first use in a sentence can be sampled.",
    key=("word", "doc_id", "start_offset"),
    columns=(
        WORD,
        DOC_ID,
        START,
        END,
        SENTENCE_OFFSET,
        Column("text", "string", "The sentence.", False),
        Column("labels", TEXT_MAP, "The document's group in each dimension, such as its year and its industry.", False),
        CUTOFF,
        _KNOWN_AT,
    ),
)

WORD_SCREEN = Table(
    name="word_screen",
    row="The drift of one word in one dimension, from its vectors alone. `word_drift` adds measures from clusters.",
    key=("word", "dimension"),
    columns=(
        WORD,
        DIMENSION,
        *_MEASURES,
        Column("is_selected", "boolean", "You named the word, or it is in the top share by `variation`.", False),
        Column(
            "by_group",
            array_of(struct(_GROUP_COLUMNS, lenient=True)),
            "For each group, as in `word_drift_groups`.",
            False,
        ),
        Column("mean_vector", array_of("float"), "The mean of the word's vectors, each of length 1.", False),
        *_CUTOFF_AND_MODEL,
    ),
)

WORD_CLUSTERS = Table(
    name="word_clusters",
    row="One cluster of similar uses of a word that `word_screen` selected in any dimension.",
    key=("word", "cluster"),
    columns=(
        WORD,
        CLUSTER,
        _USES,
        Column("share", "double", "The cluster's share of the word's sampled uses.", False),
        Column("keywords", array_of("string"), "The words that set its sentences apart, by tf-idf.", False),
        Column("central_sentences", array_of("string"), "The three sentences nearest to the cluster's centre.", False),
        Column("silhouette", "double", "The silhouette score of all the word's clusters. NULL if there is only one."),
        Column("method", "string", "`kmeans` or `affinity`.", False),
        Column(
            "members",
            array_of(struct([DOC_ID, START], lenient=True)),
            "The `doc_id` and `start_offset` of its rows of `word_uses`, the most central first.",
            False,
        ),
        Column("centre", array_of("float"), "The mean of its unit vectors, or with `affinity` a typical one.", False),
        *_CUTOFF_AND_MODEL,
    ),
)

WORD_DRIFT_GROUPS = Table(
    name="word_drift_groups",
    row="How far one year, industry or other group stands apart in its use of a word.",
    key=("word", "dimension", "group_name"),
    columns=(
        WORD,
        DIMENSION,
        _GROUP_COLUMNS[0],
        Column("rank", "integer", "The word's place in this group, by `score`, from 1.", False),
        Column("score", "double", "`departure / spread`. Comparable only among the words of one run."),
        *_GROUP_COLUMNS[1:],
        _SPREAD,
        Column("jsd", "double", "Jensen-Shannon divergence of `cluster_shares` from the mean. NULL if unclustered."),
        Column("cluster_shares", array_of("double"), "The group's share of uses in each cluster, from cluster 1 on."),
        *_CUTOFF_AND_MODEL,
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
        Column("score", "double", "How much it drifts: `(apd + 5 * departure) / spread`. Compare within one run."),
        *_MEASURES[:3],
        Column("q_value", "double", "The false discovery rate among the dimension's words, by Benjamini-Hochberg."),
        Column("jsd", "double", "Generalised Jensen-Shannon divergence, in bits. NULL if the word has no clusters."),
        Column("jsd_corrected", "double", "`jsd` minus its mean when documents are shuffled among the groups."),
        _MEASURES[3],
        _SPREAD,
        Column("clusters", "integer", "The number of the word's clusters."),
        Column("group_count", "integer", "The number of groups with enough uses to be compared.", False),
        replace(_USES, description="The number of sampled uses in those groups."),
        _DOCUMENTS,
        *_CUTOFF_AND_MODEL,
    ),
)

WORD_SENSES = Table(
    name="word_senses",
    row="One use of a clustered word, with the nearest of its vintage's clusters. With a cut-off, only later uses.",
    key=("doc_id", "start_offset", "word"),
    columns=(
        DOC_ID,
        START,
        END,
        WORD,
        SENTENCE_OFFSET,
        replace(CLUSTER, description="Its `cluster` in `sense_clusters`, or with a cut-off in `word_clusters`."),
        Column("distance", "double", "Distance to the cluster's centre. A large one suggests a new sense.", False),
        *(CUTOFF, MODEL, MODEL_REVISION, VINTAGE, KNOWN_AT),
    ),
)
