// The mean, and the sum of the squared distances from it.
#pragma once

struct State {
    Value count, mean, squares;
};

__device__ State empty_state() {
    State state = {0, 0, 0};
    return state;
}

// Chan, Golub and LeVeque's update.
__device__ State merge(State a, State b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    Value gap = b.mean - a.mean, shift = gap * (b.count / (a.count + b.count));
    State state = {a.count + b.count, a.mean + shift, a.squares + b.squares + gap * shift * a.count};
    return state;
}
