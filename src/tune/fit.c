/* Both fits are by coordinate descent. */
#include "src/tune/fit.h"

#include <string.h>

/* ---- A profile. Errors are logarithms of the model's time over the measured one. ---- */

enum { GPUCORE_MOST_ROW_CONSTANTS = 16 };

typedef struct gpucore_fitting {
    gpucore_chooser *chooser;
    gpucore_timed_problem *problems;
    size_t count;
    double moves[GPUCORE_PROFILE_ROWS][GPUCORE_MOST_ROW_CONSTANTS]; /* the logarithm of each constant's factor */
    double loss;
} gpucore_fitting;

/* A config counts by how near it comes to the fastest, since a choice is made among those. */
static void gpucore_fit_weigh_timings(gpucore_hardware hardware, gpucore_timed_problem *timed) {
    double fastest = 0;
    for (size_t i = 0; i < timed->count; i++) {
        gpucore_timing *timing = &timed->timings[i];
        if (gpucore_config_lay_out(hardware, &timed->problem, &timing->config, &timing->resources)) timing->seconds = 0;
        if (timing->seconds > 0 && (fastest == 0 || timing->seconds < fastest)) fastest = timing->seconds;
    }
    for (size_t i = 0; i < timed->count; i++) {
        double share = timed->timings[i].seconds > 0 ? fastest / timed->timings[i].seconds : 0;
        timed->timings[i].weight = share * share;
    }
}

/* Of the timings that depend on this row. Returns whether there are any. */
static int gpucore_fit_update_errors(const gpucore_fitting *fit, int row) {
    int has_any = 0;
    for (gpucore_timed_problem *timed = fit->problems; timed < fit->problems + fit->count; timed++)
        for (gpucore_timing *timing = timed->timings; timing < timed->timings + timed->count; timing++) {
            if (timing->weight == 0) continue;
            if (row != GPUCORE_ROW_DEVICE && row != gpucore_model_row(&timing->config, &timing->resources)) continue;
            double cycles = gpucore_model_cycles(fit->chooser->hardware, &fit->chooser->profile, &timed->problem,
                                                 &timing->config, &timing->resources);
            timing->error = gpucore_logarithm(cycles / timing->seconds);
            has_any = 1;
        }
    return has_any;
}

static double gpucore_mean_error(const gpucore_timed_problem *problems, size_t count) {
    double sum = 0, weight = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < problems[i].count; j++) {
            sum += problems[i].timings[j].weight * problems[i].timings[j].error;
            weight += problems[i].timings[j].weight;
        }
    return weight > 0 ? sum / weight : 0;
}

/* A square for small errors and a straight line for large ones, so that a config that spills sways little. */
static double gpucore_robust_loss(double error) { return error * error / (1 + 5 * gpucore_magnitude(error)); }

/* The mean of all errors is the length of a cycle, and costs nothing. What a problem's configs share can't spoil a
 * choice, so it costs little. */
static double gpucore_fit_loss(const gpucore_fitting *fit) {
    const double shared_cost = 0.15, move_cost = 0.03;
    double loss = 0, clock = gpucore_mean_error(fit->problems, fit->count);
    for (const gpucore_timed_problem *timed = fit->problems; timed < fit->problems + fit->count; timed++) {
        double shared = gpucore_mean_error(timed, 1), shared_loss = shared_cost * gpucore_robust_loss(shared - clock);
        for (size_t i = 0; i < timed->count; i++)
            loss += timed->timings[i].weight * (gpucore_robust_loss(timed->timings[i].error - shared) + shared_loss);
    }
    for (int row = 0; row < GPUCORE_PROFILE_ROWS; row++)
        for (int i = 0; i < GPUCORE_MOST_ROW_CONSTANTS; i++)
            loss += move_cost * fit->moves[row][i] * fit->moves[row][i];
    return loss;
}

/* To three figures, and the six decimals that a profile's text has. */
static double gpucore_round_constant(double value) {
    double millionths = value * 1e6, unit = 1;
    while (millionths >= 1000 * unit) unit *= 10;
    return (double)(int64_t)(millionths / unit + 0.5) * unit / 1e6;
}

/* Keeps the step if it lowers the loss. */
static int gpucore_fit_try_step(gpucore_fitting *fit, int row, size_t position, double step) {
    const double farthest = 7;
    double *constant = gpucore_profile_constant(&fit->chooser->profile, row, position);
    double *move = &fit->moves[row][position], earlier = *constant, earlier_move = *move;
    if (earlier == 0 || gpucore_magnitude(*move + step) > farthest) return 0;
    *constant = gpucore_round_constant(earlier * gpucore_exponential(step));
    *move += step;
    gpucore_fit_update_errors(fit, row);
    double loss = gpucore_fit_loss(fit);
    /* With more overlap than 1, more work could take less time. */
    if (loss<fit->loss && * constant> 0 && fit->chooser->profile.device.overlap <= 1) {
        fit->loss = loss;
        return 1;
    }
    *constant = earlier;
    *move = earlier_move;
    return 0;
}

static void gpucore_fit_sweep(gpucore_fitting *fit, double step) {
    for (int row = GPUCORE_PROFILE_ROWS - 1; row >= GPUCORE_ROW_DEVICE; row--) {
        if (!gpucore_fit_update_errors(fit, row)) continue;
        for (size_t i = 0; gpucore_profile_constant(&fit->chooser->profile, row, i); i++)
            if (!gpucore_fit_try_step(fit, row, i, step)) gpucore_fit_try_step(fit, row, i, -step);
        gpucore_fit_update_errors(fit, row);
    }
}

static double gpucore_fit_mean_miss(const gpucore_fitting *fit) {
    double sum = 0, count = 0, clock = gpucore_mean_error(fit->problems, fit->count);
    for (const gpucore_timed_problem *timed = fit->problems; timed < fit->problems + fit->count; timed++)
        for (size_t i = 0; i < timed->count; i++) {
            if (timed->timings[i].weight == 0) continue;
            sum += gpucore_magnitude(timed->timings[i].error - clock);
            count++;
        }
    return count > 0 ? gpucore_exponential(sum / count) - 1 : 0;
}

GPUCORE_INTERNAL gpucore_fit_errors gpucore_fit_profile(gpucore_chooser *chooser, gpucore_timed_problem *problems,
                                                        size_t count) {
    const int most_sweeps = 40;
    gpucore_fitting fit = {chooser, problems, count, {{0}}, 0};
    for (size_t i = 0; i < count; i++) gpucore_fit_weigh_timings(chooser->hardware, &problems[i]);
    gpucore_fit_update_errors(&fit, GPUCORE_ROW_DEVICE);
    fit.loss = gpucore_fit_loss(&fit);
    gpucore_fit_errors errors = {gpucore_fit_mean_miss(&fit), 0};
    double step = 0.4;
    for (int sweep = 0; sweep < most_sweeps && step > 0.02; sweep++) {
        double earlier = fit.loss;
        gpucore_fit_sweep(&fit, step);
        if (fit.loss >= 0.99 * earlier) step /= 2;
    }
    chooser->is_calibrated = 1;
    errors.after = gpucore_fit_mean_miss(&fit);
    return errors;
}

/* ---- Weights ---- */

GPUCORE_INTERNAL void gpucore_fit_weights(const gpucore_observation *rows, size_t count, double *weights) {
    memset(weights, 0, GPUCORE_TERMS * sizeof *weights);
    for (int sweep = 0; sweep < 2000 * GPUCORE_TERMS; sweep++) {
        int term = sweep % GPUCORE_TERMS;
        double slope = 0, curvature = 0;
        for (size_t i = 0; i < count; i++) {
            if (rows[i].total <= 0) continue;
            double share = rows[i].terms[term] / rows[i].total;
            slope += share * (1 - gpucore_weigh(rows[i].terms, weights) / rows[i].total);
            curvature += share * share;
        }
        if (curvature > 0) weights[term] += slope / curvature;
        if (weights[term] < 0) weights[term] = 0;
    }
}
