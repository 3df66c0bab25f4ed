// Look-back for a sort pass: for each digit, how many keys of earlier tiles have it.
//
// It is the scan's scheme with 256 sums side by side, one for each work-item, so it differs in
// form: a status is one 32-bit word, and the fallback takes the whole group. A pass never writes
// what it reads, so a stalled tile's keys can always be counted again.
#ifndef XESYNC_SORT_LOOK_BACK_H
#define XESYNC_SORT_LOOK_BACK_H

// A status is a count of 30 bits under a state of 2. A pass leaves every word a prefix, which the
// next pass takes for empty: the states go round, and the board is cleared only once for a sort.
#define COUNT_MASK 0x3fffffffu
#define AGGREGATE 0x40000000u
#define PREFIX 0x80000000u
#define MAX_DEPTH 16

// The statuses of one portion of the input, which has fewer than 2^30 keys.
typedef struct {
    global uint *words;
    // The state that means empty in this pass.
    uint empty;
} Board;

XESYNC_INLINE void post(Board board, uint tile, uint digit, uint count, uint state) {
    // Pairs with the load in walk_back.
    xesync_device_store(board.words + (tile * DIGITS + digit), (count | state) ^ board.empty);
}

// One digit's progress.
typedef struct {
    // The tiles below this one are still to be added.
    uint tiles_left;
    uint sum;
    uint patience;
} Walk;

// Goes on until it has the whole sum, or meets an empty status with no patience left.
XESYNC_INLINE void walk_back(Board board, uint digit, Walk *walk) {
    while (walk->tiles_left > 0) {
        uint words[MAX_DEPTH];
#pragma unroll
        for (uint i = 0; i < DEPTH; ++i) {
            const uint tile = sub_sat(walk->tiles_left, i + 1);
            // Pairs with the store in post.
            words[i] = xesync_device_load(board.words + (tile * DIGITS + digit));
        }
        bool blocked = false;
#pragma unroll
        for (uint i = 0; i < DEPTH; ++i) {
            const uint word = words[i] ^ board.empty;
            blocked |= walk->tiles_left > 0 && word < AGGREGATE;
            if (walk->tiles_left > 0 && !blocked) {
                walk->sum += word & COUNT_MASK;
                walk->tiles_left = word >= PREFIX ? 0 : walk->tiles_left - 1;
            }
        }
        if (blocked) {
            if (walk->patience == 0)
                return;
            --walk->patience;
        }
    }
}

#endif
