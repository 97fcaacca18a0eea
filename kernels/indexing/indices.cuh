// An index that the user gave, which nothing trusts.
#pragma once

// Its place on an axis, or -1. `wraps` makes a negative one count from the end.
template <typename Given> __device__ Index place_of(Given index, Index extent, bool wraps) {
    typedef typename std::conditional<sizeof(Given) == 8, unsigned long long, Unsigned>::type Place;
    Place place = (Place)index + (Place)(index < 0 ? extent : 0);
    return place < (Place)extent && (wraps || index >= 0) ? (Index)place : -1;
}

// The thread stops here, and the next wait fails.
__device__ void report_bad_index() { __fault("an index is out of range, and its element was skipped"); }
