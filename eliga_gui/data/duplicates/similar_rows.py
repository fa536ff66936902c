"""Grouping of replicates and repeated visits. Many rows are compared in blocks."""

from collections.abc import Callable

import numpy as np

from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.core.sorting import select_smallest
from eliga_gui.data.duplicates.embedding import Embedding
from eliga_gui.data.duplicates.groupings import (
    dissolve_groups,
    find_first_rows,
    merge_links,
)
from eliga_gui.data.duplicates.neighbor_gaps import (
    MAX_MIXED_ROWS,
    MAX_REPLICATE_RATIO,
    Links,
    link_neighbors,
)

MIN_ROWS = 6
# A group holds at most this fraction of its class.
MAX_CLASS_FRACTION = 1 / 3
# A group above MAX_MIXED_ROWS is a cluster of distinct samples, unless there are MIN_PEERS groups
# of at least PEER_SIZE_FRACTION of its size, or its mean gap ratio is at most MAX_COPY_RATIO
# (MAX_REPLICATE_RATIO for up to USUAL_REPLICATES rows).
MIN_PEERS = 9
PEER_SIZE_FRACTION = 0.25
MAX_COPY_RATIO = 0.03
USUAL_REPLICATES = 6
# Blocks are as large as PASS_DISTANCES distances per pass over all rows allow.
MIN_BLOCK_ROWS, MAX_BLOCK_ROWS = 256, 2048
PASS_DISTANCES = 1 << 25
MAX_PASSES = 8
# A pass is abandoned if its first PILOT_ROWS rows give fewer new links per row than this.
PILOT_ROWS = 4096
MIN_LINK_RATE = 0.002


def group_similar_rows(embedding: Embedding, strata: Ints, max_ratio: float) -> Ints:
    """Return the grouping of the rows of `embedding` by gaps of at most `max_ratio`."""
    grouping = _group_one_level(embedding, strata, max_ratio)
    first_rows = find_first_rows(grouping)
    if len(first_rows) == len(grouping):
        return grouping
    # Technical replicates may be nested in the visits of a subject.
    subjects = _group_one_level(embedding.take_rows(first_rows), strata[first_rows], max_ratio)
    return merge_links(grouping, first_rows, first_rows[subjects])


def _group_one_level(embedding: Embedding, strata: Ints, max_ratio: float) -> Ints:
    """Return the grouping by each row's largest gap, without the clusters of distinct samples."""
    n_rows = len(strata)
    grouping, ratios = np.arange(n_rows), np.ones(n_rows)
    if n_rows < MIN_ROWS:
        return grouping
    max_sizes = np.maximum(MAX_CLASS_FRACTION * np.bincount(strata), 2).astype(np.int64)[strata]

    def link_blocks(blocks: list[Ints]) -> int:
        """Merge the links within `blocks` into `grouping`, and return the drop in group count."""
        nonlocal grouping
        links = []
        for rows in blocks:
            local = link_neighbors(
                embedding.take_rows(rows), strata[rows], max_sizes[rows], max_ratio
            )
            links.append(Links(rows[local.sources], rows[local.targets], local.ratios))
        sources, targets, link_ratios = map(np.concatenate, zip(*links, strict=True))
        np.minimum.at(ratios, sources, link_ratios)
        previous, grouping = grouping, merge_links(grouping, sources, targets)
        return len(find_first_rows(previous)) - len(find_first_rows(grouping))

    if n_rows <= MAX_BLOCK_ROWS:
        link_blocks([np.arange(n_rows)])
    else:
        _link_in_passes(embedding.z_scores, link_blocks)
    return _dissolve_clusters(grouping, ratios, max_sizes)


def _link_in_passes(z_scores: Floats32, link_blocks: Callable[[list[Ints]], int]) -> None:
    """Call `link_blocks` with each kind of blocking until it stops finding new links."""
    block_rows = min(max(PASS_DISTANCES // len(z_scores), MIN_BLOCK_ROWS), MAX_BLOCK_ROWS)
    rng = np.random.default_rng(0)
    for make_blocks in (_block_by_position, _block_by_projection, _block_at_random):
        for _ in range(MAX_PASSES):
            blocks = make_blocks(z_scores, block_rows, rng)
            blocks = [blocks[index] for index in rng.permutation(len(blocks))]
            n_pilot = -(-PILOT_ROWS * len(blocks) // len(z_scores))
            if link_blocks(blocks[:n_pilot]) < MIN_LINK_RATE * PILOT_ROWS:
                break
            if blocks[n_pilot:]:
                link_blocks(blocks[n_pilot:])


def _block_by_position(z_scores: Floats32, block_rows: int, rng: np.random.Generator) -> list[Ints]:
    """Return blocks of consecutive rows, since a subject's rows are often adjacent."""
    rows = np.roll(np.arange(len(z_scores)), rng.integers(block_rows))
    return np.array_split(rows, -(-len(rows) // block_rows))


def _block_at_random(z_scores: Floats32, block_rows: int, rng: np.random.Generator) -> list[Ints]:
    """Return random blocks, which connect groups that are larger than a block."""
    return np.array_split(rng.permutation(len(z_scores)), -(-len(z_scores) // block_rows))


def _block_by_projection(
    z_scores: Floats32, block_rows: int, rng: np.random.Generator
) -> list[Ints]:
    """Return the leaves of a random projection tree, in which close rows tend to stay together."""
    blocks = [np.arange(len(z_scores))]
    while len(blocks[0]) > block_rows:
        projections = z_scores @ rng.standard_normal(z_scores.shape[1], np.float32)
        parents, blocks = blocks, []
        for rows in parents:
            lower_half = select_smallest(projections[rows], (len(rows) + 1) // 2)
            blocks += [rows[lower_half], np.delete(rows, lower_half)]
    return blocks


def _dissolve_clusters(grouping: Ints, ratios: Floats, max_sizes: Ints) -> Ints:
    """Return `grouping` without the groups that are too large, or too few, to be subjects."""
    counts = np.bincount(grouping)
    sizes, ordered = counts[grouping], np.sort(counts[counts > 1])
    n_peers = len(ordered) - ordered.searchsorted(PEER_SIZE_FRACTION * sizes)
    mean_ratios = np.bincount(grouping, ratios)[grouping] / sizes
    is_copy = mean_ratios <= np.where(sizes > USUAL_REPLICATES, MAX_COPY_RATIO, MAX_REPLICATE_RATIO)
    is_cluster = (sizes > MAX_MIXED_ROWS) & (n_peers < MIN_PEERS) & ~is_copy
    return dissolve_groups(grouping, is_cluster | (sizes > max_sizes))
