// y = activation((x - mean) / deviation * weight + bias + residual) for each channel, and its gradients.
// training/groups.cuh shares out the work: `other` is the residual, and in the gradient y is dx, and `second` is the
// residual's gradient. Each takes launches that sum and settle each channel's numbers, and then one that writes.
//
//   HAS_WEIGHT, WEIGHT_TYPE, HAS_BIAS, BIAS_TYPE, HAS_STATISTICS, STATISTICS_TYPE
//   HAS_RUNNING_MEAN, RUNNING_MEAN_TYPE, HAS_RUNNING_VARIANCE, RUNNING_VARIANCE_TYPE
//   IS_INFERENCE   1 if it normalises by those two
//   HAS_RELU
#include "kernels/training/statistics.cuh"

struct Options {
    Value epsilon, momentum, count;
    Index weight_stride, bias_stride, running_mean_stride, running_variance_stride;
    Index statistic_stride, statistic_channel_stride;
    Index weight_gradient_stride, bias_gradient_stride;
};

struct Parameters {
    const WEIGHT_TYPE *weight;
    const BIAS_TYPE *bias;
    RUNNING_MEAN_TYPE *running_mean;
    RUNNING_VARIANCE_TYPE *running_variance;
    STATISTICS_TYPE *statistics;

    __device__ STATISTICS_TYPE &statistic(const Options &options, int which, Index channel) const {
        return statistics[which * options.statistic_stride + channel * options.statistic_channel_stride];
    }

    __device__ Normaliser running_normaliser(const Options &options, Index channel) const {
        Value variance = convert<Value>(running_variance[channel * options.running_variance_stride]);
        return {convert<Value>(running_mean[channel * options.running_mean_stride]),
                1 / sqrt(variance + options.epsilon)};
    }

    __device__ Normaliser saved_normaliser(const Options &options, Index channel) const {
        return {convert<Value>(statistic(options, 0, channel)), convert<Value>(statistic(options, 1, channel))};
    }
};

struct Channel {
    Normaliser normaliser;
    Value weight, bias;

    __device__ Value before_activation(const Member &member) const {
        Value y = __multiply_add(normaliser.normalise(member.x), weight, bias);
        return is_swept(AT_OTHER) ? y + member.other : y;
    }

    // Of that.
    __device__ Value gradient(const Member &member) const {
        return HAS_RELU && before_activation(member) <= 0 ? 0 : member.dy;
    }
};

__device__ Channel channel_of(const Parameters &parameters, const Options &options, Index number,
                              Normaliser normaliser) {
    return {normaliser, HAS_WEIGHT ? convert<Value>(parameters.weight[number * options.weight_stride]) : 1,
            HAS_BIAS ? convert<Value>(parameters.bias[number * options.bias_stride]) : 0};
}

// ---- Forward ----

struct Forward {
    Channel channels[SLOTS];

    __device__ Results results_of(const Member &member) const {
        Value y = channels[member.slot].before_activation(member);
        return {HAS_RELU && y <= 0 ? 0 : y, 0};
    }
};

template <typename Element> __device__ void move_towards(Element &running, Value latest, Value momentum) {
    running = convert<Element>((1 - momentum) * convert<Value>(running) + momentum * latest);
}

__device__ void record(const Parameters &parameters, const Options &options, Index channel, Statistics statistics) {
    if (HAS_STATISTICS) {
        parameters.statistic(options, 0, channel) = convert<STATISTICS_TYPE>(statistics.normaliser.mean);
        parameters.statistic(options, 1, channel) = convert<STATISTICS_TYPE>(statistics.normaliser.inverse_deviation);
    }
    if (HAS_RUNNING_MEAN)
        move_towards(parameters.running_mean[channel * options.running_mean_stride], statistics.normaliser.mean,
                     options.momentum);
    if (HAS_RUNNING_VARIANCE)
        move_towards(parameters.running_variance[channel * options.running_variance_stride],
                     statistics.variance * (options.count / (options.count - 1)), options.momentum);
}

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    batch_norm(const X_TYPE *x, Y_TYPE *y, const DY_TYPE *dy, const OTHER_TYPE *other, SECOND_TYPE *second,
               const WEIGHT_TYPE *weight, const BIAS_TYPE *bias, RUNNING_MEAN_TYPE *running_mean,
               RUNNING_VARIANCE_TYPE *running_variance, STATISTICS_TYPE *statistics, Moments *parts,
               Normaliser *settled, Groups groups, Options options) {
    Tensors tensors = {x, y, dy, other, second};
    Parameters parameters = {weight, bias, running_mean, running_variance, statistics};
    Share share = own_share(groups);
#if STAGE == WRITE
    Forward forward;
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
        Index number = share.group + slot;
        forward.channels[slot] =
            channel_of(parameters, options, number,
                       IS_INFERENCE ? parameters.running_normaliser(options, number) : settled[number]);
    }
    write_members(forward, tensors, groups, share);
#else
    Moments moments[SLOTS];
    sum_groups(SumsMoments<false>{}, tensors, groups, share, parts, moments);
#endif
#if STAGE == WHOLE || STAGE == FINISH
    Statistics found = settle<true>(moments[0], options.epsilon, tensors, groups, share);
    if (!share.leads) return;
    settled[share.group] = found.normaliser;
    record(parameters, options, share.group, found);
#endif
}

// ---- Backward ----

struct Backward : SumsTwo {
    Channel channels[SLOTS];
    TwoSums means[SLOTS];

    __device__ void add(TwoSums &sums, const Member &member) const {
        Value gradient = channels[member.slot].gradient(member);
        sums.first += gradient;
        sums.second += gradient * channels[member.slot].normaliser.normalise(member.x);
    }

    __device__ Results results_of(const Member &member) const {
        Channel channel = channels[member.slot];
        Value gradient = channel.gradient(member),
              normalised = IS_INFERENCE ? 0 : channel.normaliser.normalise(member.x);
        return {input_gradient(channel.normaliser, means[member.slot], normalised, gradient) * channel.weight,
                gradient};
    }
};

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    batch_norm_gradient(const X_TYPE *x, Y_TYPE *y, const DY_TYPE *dy, const OTHER_TYPE *other, SECOND_TYPE *second,
                        const WEIGHT_TYPE *weight, const BIAS_TYPE *bias, RUNNING_MEAN_TYPE *running_mean,
                        RUNNING_VARIANCE_TYPE *running_variance, STATISTICS_TYPE *statistics,
                        WEIGHT_GRADIENT_TYPE *weight_gradient, BIAS_GRADIENT_TYPE *bias_gradient, TwoSums *parts,
                        TwoSums *settled, Groups groups, Options options) {
    Tensors tensors = {x, y, dy, other, second};
    Parameters parameters = {weight, bias, running_mean, running_variance, statistics};
    Share share = own_share(groups);
    Backward backward;
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
        Index number = share.group + slot;
        backward.channels[slot] = channel_of(parameters, options, number,
                                             IS_INFERENCE ? parameters.running_normaliser(options, number)
                                                          : parameters.saved_normaliser(options, number));
        backward.means[slot] = STAGE == WRITE && !IS_INFERENCE ? settled[number] : SumsTwo::empty();
    }
#if STAGE == WRITE
    write_members(backward, tensors, groups, share);
#else
    TwoSums sums[SLOTS];
    sum_groups(backward, tensors, groups, share, parts, sums);
    if (STAGE == PARTS || !share.leads) return;
    ParameterGradients gradients = {weight_gradient, bias_gradient, options.weight_gradient_stride,
                                    options.bias_gradient_stride};
    gradients.store(share.group, sums[0]);
    settled[share.group] = {sums[0].first / options.count, sums[0].second / options.count};
#endif
}
