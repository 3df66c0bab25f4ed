// Decoupled look-back, with a fallback: how a tile learns what all tiles before it add up to.
// Not part of the stable interface.
//
// A tile posts its own aggregate, and later its inclusive prefix. Its successors start from the
// nearest prefix and add the aggregates after it. If a tile posts nothing for too long, they work
// its aggregate out from its input, so no group depends on another being scheduled.
//
// Each 32 bits of a value travel in one 64-bit atomic with a tag, so no fence is needed. The tag
// holds the call's epoch, so the board needs no clearing between calls.
//
// A template over the macros of work_group_scan.h, which must have been included, and these:
//
//     XESYNC_LOOK_BACK_SOURCE       what the includer's NAME_recount needs to know
//     XESYNC_LOOK_BACK_REPEATABLE   true to add strictly from left to right, so that rounding
//                                   does not depend on which prefix was found

// Intel's compiler keeps three bytes of padding in memory, so one-byte values want a uchar here.
#ifndef XESYNC_TILE_STATE
#define XESYNC_TILE_STATE uint
#endif

#ifndef XESYNC_TILE_EMPTY
#define XESYNC_TILE_EMPTY 0u
#define XESYNC_TILE_AGGREGATE 1u
#define XESYNC_TILE_PREFIX 2u
#define XESYNC_TILE_STATES 4u
// The board's first cache lines are the ticket counter's.
#define XESYNC_BOARD_HEADER 16

typedef struct {
    global ulong *words;
    uint epoch;
    // How many polls a tile spends on waiting before it falls back.
    uint patience;
    // Whether tiles overwrite the input that the fallback reads.
    bool in_place;
} xesync_board;
#endif

typedef struct {
    XESYNC_SCAN_TYPE value;
    XESYNC_TILE_STATE state;
} XESYNC_SCAN(status);

// What `tile` would post first, worked out by one sub-group. The includer defines it.
XESYNC_INLINE XESYNC_SCAN(status) XESYNC_SCAN(recount)(XESYNC_LOOK_BACK_SOURCE source, uint tile);

XESYNC_INLINE global ulong *XESYNC_SCAN(slot)(xesync_board board, uint tile) {
    return board.words + XESYNC_BOARD_HEADER + (size_t)tile * XESYNC_SCAN_WORDS;
}

XESYNC_INLINE void XESYNC_SCAN(post)(xesync_board board, uint tile, XESYNC_SCAN_TYPE value,
                                     uint state) {
    const XESYNC_SCAN(words) bits = XESYNC_SCAN(split)(value);
    const uint tag = board.epoch * XESYNC_TILE_STATES + state;
    if (xesync_lane() == 0) {
#pragma unroll
        for (uint i = 0; i < XESYNC_SCAN_WORDS; ++i) {
            // Pairs with the load in NAME_peek.
            xesync_device_wide_store(XESYNC_SCAN(slot)(board, tile) + i,
                                     as_ulong((uint2)(bits.word[i], tag)));
        }
    }
}

// What `tile` has posted. Before the first tile stands the initial value, as a prefix.
XESYNC_INLINE XESYNC_SCAN(status)
    XESYNC_SCAN(peek)(xesync_board board, int tile, XESYNC_SCAN_TYPE initial) {
    XESYNC_SCAN(words) bits;
    uint tag = 0;
    bool torn = false;
#pragma unroll
    for (uint i = 0; i < XESYNC_SCAN_WORDS; ++i) {
        // Pairs with the store in NAME_post.
        const uint2 word =
            as_uint2(xesync_device_wide_load(XESYNC_SCAN(slot)(board, max(tile, 0)) + i));
        torn |= i > 0 && word.y != tag;
        bits.word[i] = word.x;
        tag = word.y;
    }
    const bool current = !torn && tag / XESYNC_TILE_STATES == board.epoch;
    XESYNC_SCAN(status) status = {bits.value, current ? tag % XESYNC_TILE_STATES : 0};
    if (tile < 0) {
        status.value = initial;
        status.state = XESYNC_TILE_PREFIX;
    }
    return status;
}

// The status of a tile that has posted nothing, without waiting for it.
XESYNC_INLINE XESYNC_SCAN(status)
    XESYNC_SCAN(fall_back)(xesync_board board, XESYNC_LOOK_BACK_SOURCE source, uint tile) {
    XESYNC_SCAN(status) status = XESYNC_SCAN(recount)(source, tile);
    if (board.in_place) {
        // The tile may have woken and overwritten what we were reading. Then its post is there to
        // be seen, and replaces our sum. Pairs with the release fences below.
        XESYNC_FENCE(GLOBAL, acquire, device);
        xesync_sub_group_barrier();
        const XESYNC_SCAN(status) posted = XESYNC_SCAN(peek)(board, tile, status.value);
        if (posted.state != XESYNC_TILE_EMPTY)
            status = posted;
    }
    return status;
}

// The lanes whose tiles count: that of the last prefix and those after it, or else all.
XESYNC_INLINE uint XESYNC_SCAN(first_lane_needed)(XESYNC_SCAN(status) status) {
    return xesync_highest_lane(xesync_ballot(status.state == XESYNC_TILE_PREFIX) | 1);
}

// The statuses of a row of tiles from `start` on, one for each lane, with no gap that matters.
// `status` is what is known of them so far.
XESYNC_INLINE XESYNC_SCAN(status)
    XESYNC_SCAN(complete_row)(xesync_board board, XESYNC_LOOK_BACK_SOURCE source, int start,
                              XESYNC_SCAN_TYPE initial, XESYNC_SCAN(status) status,
                              uint *patience) {
    for (uint polls = 0;; ++polls) {
        const uint empty = xesync_ballot(status.state == XESYNC_TILE_EMPTY);
        if (empty >> XESYNC_SCAN(first_lane_needed)(status) == 0) {
            *patience = sub_sat(*patience, polls);
            return status;
        }
        if (polls > *patience) {
            const uint lane = xesync_highest_lane(empty);
            const XESYNC_SCAN(status) found = XESYNC_SCAN(fall_back)(board, source, start + lane);
            if (xesync_lane() == lane)
                status = found;
        }
        const XESYNC_SCAN(status) fresh = XESYNC_SCAN(peek)(board, start + xesync_lane(), initial);
        if (fresh.state != XESYNC_TILE_EMPTY)
            status = fresh;
    }
}

// The prefix at the end of a complete row, given that at its start, which a prefix in it replaces.
XESYNC_INLINE XESYNC_SCAN_TYPE XESYNC_SCAN(add_row)(XESYNC_SCAN_TYPE prefix,
                                                    XESYNC_SCAN(status) status) {
    const uint first = XESYNC_SCAN(first_lane_needed)(status);
    XESYNC_SCAN_TYPE value = status.value;
    if (xesync_lane() == 0 && status.state != XESYNC_TILE_PREFIX)
        value = XESYNC_SCAN(combine)(prefix, value);
    if (!(XESYNC_LOOK_BACK_REPEATABLE)) {
        value = XESYNC_SCAN(sub_group_inclusive)(value, max(xesync_lane(), first) - first);
        return XESYNC_SCAN(broadcast)(value, XESYNC_SUB_GROUP_SIZE - 1);
    }
    XESYNC_SCAN_TYPE sum = XESYNC_SCAN(broadcast)(value, first);
#pragma unroll
    for (uint lane = 1; lane < XESYNC_SUB_GROUP_SIZE; ++lane) {
        const XESYNC_SCAN_TYPE next = XESYNC_SCAN(broadcast)(value, lane);
        if (lane > first)
            sum = XESYNC_SCAN(combine)(sum, next);
    }
    return sum;
}

// `initial` and all tiles before `tile`, combined.
XESYNC_INLINE XESYNC_SCAN_TYPE XESYNC_SCAN(prefix_of)(xesync_board board,
                                                      XESYNC_LOOK_BACK_SOURCE source, uint tile,
                                                      XESYNC_SCAN_TYPE initial) {
    // Go back to the nearest row that has a prefix, without waiting for any tile.
    XESYNC_SCAN(status) row;
    int start = tile;
    do {
        start -= XESYNC_SUB_GROUP_SIZE;
        row = XESYNC_SCAN(peek)(board, start + xesync_lane(), initial);
    } while (xesync_ballot(row.state == XESYNC_TILE_PREFIX) == 0);

    // Add up the rows on the way forward again.
    XESYNC_SCAN_TYPE prefix = initial;
    uint patience = board.patience;
    for (; start < (int)tile; start += XESYNC_SUB_GROUP_SIZE) {
        row = XESYNC_SCAN(complete_row)(board, source, start, initial, row, &patience);
        prefix = XESYNC_SCAN(add_row)(prefix, row);
        row.state = XESYNC_TILE_EMPTY;
    }
    return prefix;
}

// In place, a tile must have posted something before its output can be seen. Another sub-group than
// the one that looks back calls this, so that the fence's wait overlaps the look-back. It may come
// after the prefix, which it must not replace: the tag is the word's high half, and only rises.
// Several words could be seen torn, so their fence follows the last post instead.
XESYNC_INLINE void XESYNC_SCAN(announce)(xesync_board board, uint tile, XESYNC_SCAN(status) own) {
    if (board.in_place && XESYNC_SCAN_WORDS == 1) {
        const uint2 word = {XESYNC_SCAN(split)(own.value).word[0],
                            board.epoch * XESYNC_TILE_STATES + own.state};
        if (xesync_lane() == 0)
            xesync_device_wide_raise(XESYNC_SCAN(slot)(board, tile), as_ulong(word));
        // Pairs with the acquire fence in NAME_fall_back.
        XESYNC_FENCE(GLOBAL, release, device);
    }
}

// Posts `own`, and returns the prefix before `tile`. One whole sub-group calls this. `own` is a
// prefix already if a segment begins in the tile. In place, the tile's input must stay as it is
// until this and NAME_announce have returned.
XESYNC_INLINE XESYNC_SCAN_TYPE XESYNC_SCAN(look_back)(xesync_board board,
                                                      XESYNC_LOOK_BACK_SOURCE source, uint tile,
                                                      XESYNC_SCAN_TYPE initial,
                                                      XESYNC_SCAN(status) own) {
    XESYNC_SCAN(post)(board, tile, own.value, own.state);
    const XESYNC_SCAN_TYPE prefix = XESYNC_SCAN(prefix_of)(board, source, tile, initial);
    if (own.state != XESYNC_TILE_PREFIX) {
        const XESYNC_SCAN_TYPE inclusive = XESYNC_SCAN(combine)(prefix, own.value);
        XESYNC_SCAN(post)(board, tile, inclusive, XESYNC_TILE_PREFIX);
    }
    if (board.in_place && XESYNC_SCAN_WORDS > 1) {
        // The last post comes before the output. Pairs with the acquire fence in NAME_fall_back.
        XESYNC_FENCE(GLOBAL, release, device);
    }
    return prefix;
}
