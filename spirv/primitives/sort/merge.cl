// The two steps that move the pieces of longer segments from one array to another.
//
// variant u32: -DCODE=uint
// variant u64: -DCODE=ulong
#include "primitives/sort/keys.h"

// How many of the `length` sorted keys from `first` on come before one whose field is `own`. Equal
// ones do if they `are_earlier`.
XESYNC_INLINE uint count_before(global const uchar *keys, uint first, uint length, Field field,
                                CODE own, bool are_earlier) {
    uint low = 0;
    while (low < length) {
        const uint probe = (low + length) / 2;
        const CODE other = field_of(load_key(keys, first + probe), field);
        if (other < own || (other == own && are_earlier))
            low = probe + 1;
        else
            length = probe;
    }
    return low;
}

// Merges the few sorted pieces of each segment out of the spare arrays, in one step: a key's place
// is the number of keys before it in all of them. The `groups` of all launches take GROUP_SIZE
// keys at a time, in turn.
kernel REQUIRE_GROUP_SIZE void
merge_pieces(global const uchar *keys_in, ulong keys_in_first, global uchar *keys_out,
             ulong keys_out_first, global const uchar *values_in, ulong values_in_first,
             global uchar *values_out, ulong values_out_first, uint value_bytes,
             XESYNC_SEGMENTS_PARAMETERS, ulong flips, uint first_bit, ulong mask, uint writes_keys,
             uint4 cutting_words, uint groups, uint first_group) {
    const xesync_segments segments = xesync_unless_void(XESYNC_GIVEN_SEGMENTS);
    const Cutting cutting = cutting_of(cutting_words);
    const Field field = {flips, first_bit, mask};
    keys_in += keys_in_first;
    const uint turns_in_piece = cutting.piece_length / GROUP_SIZE;
    const uint turns = count_pieces(segments, cutting) * turns_in_piece;
    for (uint turn = first_group + (uint)get_group_id(0); turn < turns; turn += groups) {
        const Piece piece = piece_at(segments, cutting, turn / turns_in_piece);
        uint place = turn % turns_in_piece * GROUP_SIZE + (uint)get_local_id(0);
        if (place >= length_of_piece(piece, cutting))
            continue;
        const uint in_spare = first_in_spare(segments, piece);
        const uint from = in_spare + start_of_piece(piece, cutting) + place;
        const CODE own = field_of(load_key(keys_in, from), field);
        Piece other = piece;
        const uint pieces = pieces_in(piece.segment_length, cutting);
        for (other.index = 0; other.index < pieces; ++other.index) {
            if (other.index != piece.index) {
                place += count_before(keys_in, in_spare + start_of_piece(other, cutting),
                                      length_of_piece(other, cutting), field, own,
                                      other.index < piece.index);
            }
        }
        const uint to = piece.segment_first + place;
        xesync_move_element(keys_in, from, keys_out + keys_out_first, to,
                            writes_keys ? ELEMENT_BYTES : 0);
        xesync_move_element(values_in + values_in_first, from, values_out + values_out_first, to,
                            value_bytes);
    }
}

// The whole group copies `length` elements from `first` on, 16 bytes at a time where it can.
XESYNC_INLINE void copy_elements(global const uchar *source, global uchar *target, uint bytes,
                                 uint first, uint length) {
    if (bytes == 0)
        return;
    source += (ulong)first * bytes;
    target += (ulong)first * bytes;
    const uint vectors = ((size_t)source | (size_t)target) % 16 == 0 ? length * bytes / 16 : 0;
    for (uint i = get_local_id(0); i < vectors; i += GROUP_SIZE)
        xesync_move_element(source, i, target, i, 16);
    for (uint i = vectors * 16 / bytes + (uint)get_local_id(0); i < length; i += GROUP_SIZE)
        xesync_move_element(source, i, target, i, bytes);
}

// Prepares for passes that work in place: copies the keys and the values, or writes indices of
// `index_bytes` as the values. A size of 0 leaves that out. The `groups` of all launches take the
// pieces in turn.
kernel REQUIRE_GROUP_SIZE void copy_pieces(global const uchar *keys_in, ulong keys_in_first,
                                           global uchar *keys_out, ulong keys_out_first,
                                           global const uchar *values_in, ulong values_in_first,
                                           global uchar *values_out, ulong values_out_first,
                                           uint value_bytes, XESYNC_SEGMENTS_PARAMETERS,
                                           uint key_bytes, uint index_bytes, uint4 cutting_words,
                                           uint groups, uint first_group) {
    const xesync_segments segments = xesync_unless_void(XESYNC_GIVEN_SEGMENTS);
    const Cutting cutting = cutting_of(cutting_words);
    values_out += values_out_first;
    const uint slots = count_pieces(segments, cutting);
    for (uint slot = first_group + (uint)get_group_id(0); slot < slots; slot += groups) {
        const Piece piece = piece_at(segments, cutting, slot);
        const uint skipped = start_of_piece(piece, cutting);
        const uint first = piece.segment_first + skipped;
        const uint length = length_of_piece(piece, cutting);
        copy_elements(keys_in + keys_in_first, keys_out + keys_out_first, key_bytes, first, length);
        copy_elements(values_in + values_in_first, values_out, value_bytes, first, length);
        for (uint i = get_local_id(0); index_bytes != 0 && i < length; i += GROUP_SIZE)
            xesync_store_bits(values_out + (ulong)(first + i) * index_bytes, index_bytes,
                              skipped + i);
    }
}
