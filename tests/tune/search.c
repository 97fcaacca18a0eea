/* The search, on problems whose answers are known. Usage: search TABLE.csv */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "gpucore.h"

static gpucore_individual at(double first, double second) {
    return (gpucore_individual){.objectives = {first, second}};
}

/* The area that they dominate, up to the corner. Sorts them. */
static double hypervolume(gpucore_individual *individuals, size_t count, gpucore_individual corner) {
    double area = 0, ceiling = corner.objectives[1];
    gpucore_sort_individuals(individuals, count, gpucore_precedes_by_objectives);
    for (const gpucore_individual *next = individuals; next < individuals + count; next++) {
        if (next->violation > 0 || next->objectives[0] >= corner.objectives[0] || next->objectives[1] >= ceiling)
            continue;
        area += (corner.objectives[0] - next->objectives[0]) * (ceiling - next->objectives[1]);
        ceiling = next->objectives[1];
    }
    return area;
}

static void ranks_and_crowding_follow_the_paper(void **state) {
    (void)state;
    gpucore_individual all[] = {at(5, 5), at(0, 0), at(2, 6), at(9, 1), at(1, 9), at(3, 4), at(6, 6), at(0, 0)};
    all[1].violation = 2;
    all[7].violation = 1;
    gpucore_rank_individuals(all, 8);
    const double firsts[] = {1, 9, 3, 2, 5, 6, 0, 0};
    const int ranks[] = {0, 0, 0, 0, 1, 2, 3, 4};
    for (int i = 0; i < 8; i++) assert_true(all[i].objectives[0] == firsts[i] && all[i].rank == ranks[i]);
    assert_float_equal(all[2].crowding, 7.0 / 8 + 5.0 / 8, 1e-6);
    assert_float_equal(all[3].crowding, 2.0 / 8 + 5.0 / 8, 1e-6);
    assert_true(all[6].violation == 1);
    assert_float_equal(hypervolume(all, 8, at(10, 10)), 9 + 8 * 3 + 7 * 2 + 3, 1e-6);
}

/* ---- Zitzler, Deb and Thiele's problems 1 to 3: convex, concave and broken fronts ---- */

enum { ZDT_GENES = 30, ZDT_LEVELS = 4097, ZDT_POPULATION = 100 };

static gpucore_individual zdt_at(int problem, double x, double g) {
    double shape =
        problem == 2 ? 1 - x / g * x / g : 1 - sqrt(x / g) - (problem == 3 ? x / g * sin(10 * acos(-1) * x) : 0);
    return at(x, g * shape);
}

static gpucore_individual zdt_of(int problem, gpucore_genome genome) {
    double rest = 0;
    for (int i = 1; i < ZDT_GENES; i++) rest += genome.genes[i] / (ZDT_LEVELS - 1.0);
    gpucore_individual individual =
        zdt_at(problem, genome.genes[0] / (ZDT_LEVELS - 1.0), 1 + 9 * rest / (ZDT_GENES - 1));
    individual.genome = genome;
    return individual;
}

static void it_solves_zdt(void **state) {
    (void)state;
    static gpucore_individual members[2 * ZDT_POPULATION], truth[ZDT_LEVELS];
    for (int problem = 1; problem <= 3; problem++) {
        gpucore_population population = {members, ZDT_POPULATION, .gene_count = ZDT_GENES, .random = (uint64_t)problem};
        gpucore_genome genome = {{0}};
        for (int i = 0; i < ZDT_GENES; i++) population.levels.genes[i] = ZDT_LEVELS;
        for (int evaluation = 0; evaluation < 250 * ZDT_POPULATION; evaluation++) {
            if (population.parent_count > 0) genome = gpucore_population_breed(&population);
            for (int i = 0; population.parent_count == 0 && i < ZDT_GENES; i++)
                genome.genes[i] = (uint16_t)gpucore_random_below(&population.random, ZDT_LEVELS);
            gpucore_individual child = zdt_of(problem, genome);
            gpucore_population_admit(&population, &child);
        }
        for (int i = 0; i < ZDT_LEVELS; i++) truth[i] = zdt_at(problem, i / (ZDT_LEVELS - 1.0), 1);
        double share =
            hypervolume(members, ZDT_POPULATION, at(1.1, 1.1)) / hypervolume(truth, ZDT_LEVELS, at(1.1, 1.1));
        print_message("ZDT%d: %.4f of the true hypervolume\n", problem, share);
        assert_true(share > 0.98 && share <= 1 + 1e-9);
    }
}

/* ---- A recorded table ---- */

enum { MOST_CONFIGS = 1024, SEEDS = 20 };
static const char *table_path;
static gpucore_config configs[MOST_CONFIGS];
static gpucore_trial trials[MOST_CONFIGS];
static gpucore_points points = {(int *)configs, GPUCORE_CONFIG_VALUES, 0, 1};

static int read_table(void **state) {
    (void)state;
    char line[512];
    FILE *file = fopen(table_path, "r");
    if (!file) return 1;
    while (fgets(line, sizeof line, file) && points.count < MOST_CONFIGS) {
        char *numbers = strchr(line, ',');
        if (line[0] == '#' || !numbers) continue;
        *numbers++ = '\0';
        if (gpucore_config_parse(line, &configs[points.count]) != GPUCORE_OK) continue; /* the heading */
        double seconds = strtod(numbers, &numbers), joules = strtod(numbers + 1, NULL);
        trials[points.count++] = (gpucore_trial){.outcome = seconds > 0 ? GPUCORE_TRIAL_MEASURED : GPUCORE_TRIAL_WRONG,
                                                 .cost = gpucore_cost_of(seconds, joules)};
    }
    fclose(file);
    return points.count < 500;
}

static gpucore_individual result_at(size_t point, gpucore_objective objective) {
    return gpucore_individual_of(&(gpucore_study){.objective = objective}, &trials[point]);
}

static void replay(gpucore_points of, gpucore_search method, gpucore_objective objective, int seed, size_t count,
                   gpucore_individual *results) {
    gpucore_explorer explorer;
    assert_int_equal(gpucore_explorer_begin(&explorer, of, method, (uint64_t)seed), GPUCORE_OK);
    for (size_t i = 0; i < count; i++) {
        size_t point = gpucore_explorer_propose(&explorer);
        results[i] = result_at(point, objective);
        results[i].rank = (int)point;
        gpucore_explorer_learn(&explorer, point, results[i]);
    }
    gpucore_explorer_end(&explorer);
}

/* The corner is the table's median in each objective: only what beats a middling config counts. */
static double median_share(gpucore_points of, gpucore_search method, gpucore_objective objective) {
    static gpucore_individual results[MOST_CONFIGS];
    double values[MOST_CONFIGS], shares[SEEDS];
    gpucore_individual corner = at(0, 0);
    replay(of, GPUCORE_SEARCH_EXHAUSTIVE, objective, 0, of.count, results);
    for (int which = 0; which < 2; which++) {
        for (size_t i = 0; i < of.count; i++)
            values[i] = results[i].violation > 0 ? HUGE_VAL : results[i].objectives[which];
        corner.objectives[which] = gpucore_median(values, of.count);
    }
    double whole = hypervolume(results, of.count, corner);
    for (int seed = 0; seed < SEEDS; seed++) {
        replay(of, method, objective, seed, of.count / 5, results);
        shares[seed] = hypervolume(results, of.count / 5, corner) / whole;
    }
    return gpucore_median(shares, SEEDS);
}

static void a_fifth_of_the_table_finds_its_front(void **state) {
    (void)state;
    for (gpucore_objective objective = GPUCORE_OBJECTIVE_ENERGY; objective <= GPUCORE_OBJECTIVE_POWER; objective++) {
        double evolved = median_share(points, GPUCORE_SEARCH_NSGA2, objective),
               drawn = median_share(points, GPUCORE_SEARCH_RANDOM, objective);
        print_message("%s: NSGA-II has %.4f of the hypervolume, and random search %.4f\n",
                      gpucore_objective_name(objective), evolved, drawn);
        assert_true(evolved >= 0.95 && evolved > drawn);
    }
}

static void a_seed_repeats_its_search_and_nothing_is_tried_twice(void **state) {
    (void)state;
    static gpucore_individual runs[3][MOST_CONFIGS];
    for (gpucore_search method = GPUCORE_SEARCH_NSGA2; method <= GPUCORE_SEARCH_RANDOM; method++) {
        int times_tried[MOST_CONFIGS] = {0}, differences = 0;
        for (int run = 0; run < 3; run++)
            replay(points, method, GPUCORE_OBJECTIVE_POWER, run / 2, points.count, runs[run]);
        assert_int_equal(runs[0][0].rank, 0);
        for (size_t i = 0; i < points.count; i++) {
            assert_int_equal(runs[0][i].rank, runs[1][i].rank);
            assert_int_equal(++times_tried[runs[0][i].rank], 1);
            differences += runs[0][i].rank != runs[2][i].rank;
        }
        assert_true(differences > 0);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    table_path = argv[1];
    const struct CMUnitTest known[] = {cmocka_unit_test(ranks_and_crowding_follow_the_paper),
                                       cmocka_unit_test(it_solves_zdt)};
    const struct CMUnitTest recorded[] = {cmocka_unit_test(a_fifth_of_the_table_finds_its_front),
                                          cmocka_unit_test(a_seed_repeats_its_search_and_nothing_is_tried_twice)};
    int failures = cmocka_run_group_tests(known, NULL, NULL);
    return failures + cmocka_run_group_tests(recorded, read_table, NULL) != 0;
}
