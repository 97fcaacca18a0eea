// The cross-entropy of logits x against targets, and its gradient. training/groups.cuh shares out the work: `dy` holds
// the targets, `other` the classes' weights, and `second` the loss's gradient. y is the loss, or the logits' gradient.
//
//   HAS_LABELS          1 if a row's target is a class, and 0 if it is a probability for each
//   IS_SMOOTHED, HAS_CLASS_WEIGHTS, HAS_LOSS_GRADIENT, IS_GRADIENT
//   REDUCTION           as in gpucore_loss_reduction
//
// In `rows` a group is a row. In `total` the rows are the members of one group.
#include "kernels/training/groups.cuh"

constexpr int MEAN = 0, SUM = 1, EACH = 2;

struct Options {
    long long ignored_label;
    Index classes, class_weight_stride;
    Value sharpness, spread; // a target t becomes sharpness * t + spread
};

// A row's label, and its share of the mean's divisor.
struct Label {
    Index number;
    bool is_ignored, is_wrong;
    Value weight;
};

__device__ Label label_at(const Tensors &tensors, const Options &options, const Place &place) {
#if HAS_LABELS
    long long label = convert<long long>(tensors.dy[place.at[AT_DY]]);
    bool is_ignored = label == options.ignored_label, exists = (unsigned long long)label < (Unsigned)options.classes;
    Index number = exists ? (Index)label : 0;
    Value weight = HAS_CLASS_WEIGHTS ? convert<Value>(tensors.other[number * options.class_weight_stride]) : 1;
    return {number, is_ignored, !is_ignored && !exists, is_ignored ? 0 : exists ? weight : (Value)NAN};
#else
    return {0, false, false, 1};
#endif
}

// ---- A row ----

// The sum of exp(x - peak).
struct Powers {
    Value peak, total;
};

__device__ Powers merge(Powers a, Powers b) {
    Value power = exp(-fabs(a.peak - b.peak));
    return b.peak > a.peak ? Powers{b.peak, a.total * power + b.total} : Powers{a.peak, a.total + b.total * power};
}

__device__ float lowest(float) { return -FLT_MAX; }
__device__ double lowest(double) { return -DBL_MAX; }

struct SumsPowers {
    typedef Powers State;
    static __device__ State empty() { return {lowest(Value()), 0}; }
    __device__ void add(State &state, const Member &member) const { state = merge(state, Powers{member.x, 1}); }
};

struct Row : SumsTwo {
    Label label;
    Powers powers;
    Value sharpness, spread, power_scale, target_scale;

    __device__ Value target_of(const Member &member) const {
        Value target = HAS_LABELS ? (Value)(member.number == label.number) : member.dy;
        if (IS_SMOOTHED) target = sharpness * target + spread;
        return HAS_CLASS_WEIGHTS ? target * member.other : target;
    }

    // The targets, and their products with each class's distance below the peak.
    __device__ void add(TwoSums &sums, const Member &member) const {
        Value target = target_of(member);
        sums.first += target;
        if (target != 0) sums.second += target * (powers.peak - member.x);
    }

    __device__ Results results_of(const Member &member) const {
        Value gradient = exp(member.x - powers.peak) * power_scale - target_of(member) * target_scale;
        return {label.is_ignored ? 0 : gradient, 0};
    }
};

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    rows(const X_TYPE *x, Y_TYPE *y, const DY_TYPE *dy, const OTHER_TYPE *other, SECOND_TYPE *second, TwoSums *parts,
         Value *settled, Groups groups, Options options) {
    Tensors tensors = {x, y, dy, other, second};
    Share share = own_share(groups);
    Powers powers[1];
    sum_members(SumsPowers{}, tensors, groups, share, powers);
    Row row = {};
    row.label = label_at(tensors, options, share.origin);
    row.powers = {powers[0].peak, row.label.is_wrong || isinf(powers[0].peak) ? (Value)NAN : powers[0].total};
    row.sharpness = options.sharpness, row.spread = options.spread;

    TwoSums sums[1];
    if constexpr (HAS_LABELS && !IS_SMOOTHED) {
        Value logit = convert<Value>(
            x[advance(share.origin, groups.reduced, row.label.number / RUN).at[AT_X] + row.label.number % RUN]);
        sums[0] = {row.label.weight, IS_GRADIENT ? 0 : row.label.weight * (row.powers.peak - logit)};
    } else {
        sum_members(row, tensors, groups, share, sums);
    }

    if constexpr (IS_GRADIENT) {
        row.target_scale = HAS_LOSS_GRADIENT ? convert<Value>(second[share.origin.at[AT_SECOND]]) : 1;
        if (REDUCTION == MEAN) row.target_scale /= *settled;
        row.power_scale = row.target_scale * sums[0].first / row.powers.total;
        write_members(row, tensors, groups, share);
    } else if (share.leads) {
        Value loss = row.label.is_ignored ? 0 : sums[0].first * log(row.powers.total) + sums[0].second;
        if (REDUCTION == EACH)
            y[share.origin.at[AT_Y]] = convert<Y_TYPE>(loss);
        else
            settled[share.group] = loss;
    }
    if constexpr (HAS_LABELS)
        if (row.label.is_wrong) __fault("a label of the cross-entropy is out of range: no class has that number");
}

// ---- All the rows ----

struct SumsRows : SumsTwo {
    Tensors tensors;
    Options options;
    const Value *losses;

    __device__ void add(TwoSums &sums, const Member &member) const {
        if (!IS_GRADIENT) sums.first += losses[member.number];
        sums.second += label_at(tensors, options, member.place).weight;
    }
};

// Forward, `settled` holds each row's loss. For the gradient, it gets the mean's divisor.
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    total(const X_TYPE *x, Y_TYPE *y, const DY_TYPE *dy, const OTHER_TYPE *other, SECOND_TYPE *second, TwoSums *parts,
          Value *settled, Groups groups, Options options) {
    Share share = own_share(groups);
    SumsRows summer;
    summer.tensors = {x, y, dy, other, second};
    summer.options = options;
    summer.losses = settled;
    TwoSums sums[1];
    sum_groups(summer, summer.tensors, groups, share, parts, sums);
    if (STAGE == PARTS || !share.leads) return;
    if (IS_GRADIENT)
        *settled = sums[0].second;
    else
        *y = convert<Y_TYPE>(REDUCTION == MEAN ? sums[0].first / sums[0].second : sums[0].first);
}
