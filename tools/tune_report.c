#include "tools/tune_report.h"

#include <math.h>
#include <string.h>

#include "tools/workload.h"

enum { WIDTH = 720, HEIGHT = 380, LEFT = 90, RIGHT = 30, TOP = 16, BOTTOM = 52, TICKS = 4 };

static void write_escaped(FILE *file, const char *text) {
    for (; *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"')
            fprintf(file, "&#%d;", *text);
        else
            fputc(*text, file);
    }
}

/* ---- The chart. It is plain SVG, so that the installed tool needs no Python. ---- */

typedef struct axis {
    const char *title, *unit; /* with no unit, it counts trials */
    double low, high;
} axis;

typedef struct chart {
    const gpucore_study *study;
    axis time, other;
} chart;

static double height_of(const gpucore_study *study, size_t position) {
    gpucore_cost cost = study->trials[position]->cost;
    if (study->objective == GPUCORE_OBJECTIVE_TIME) return (double)position + 1;
    return study->objective == GPUCORE_OBJECTIVE_ENERGY ? cost.joules : cost.watts;
}

/* Trials that are far slower than the front would squeeze it into a corner. */
static bool is_shown(const gpucore_study *study, size_t position) {
    const gpucore_trial *trial = study->trials[position];
    double best_seconds = gpucore_study_pick(study, GPUCORE_POLICY_FASTEST, 0)->cost.seconds;
    return trial->outcome == GPUCORE_TRIAL_MEASURED && height_of(study, position) > 0 &&
           (trial->is_finalist || trial->cost.seconds < 2.5 * best_seconds);
}

static void cover(axis *axis, double value) {
    axis->low = fmin(axis->low, value * 0.97);
    axis->high = fmax(axis->high, value * 1.03);
}

static chart lay_out_chart(const gpucore_study *study) {
    static const axis others[] = {
        {"trial", NULL, HUGE_VAL, 0}, {"energy", "J", HUGE_VAL, 0}, {"power", "W", HUGE_VAL, 0}};
    chart made = {study, {"time", "s", HUGE_VAL, 0}, others[study->objective]};
    for (size_t i = 0; i < study->trial_count; i++) {
        if (!is_shown(study, i)) continue;
        cover(&made.time, study->trials[i]->cost.seconds);
        cover(&made.other, height_of(study, i));
    }
    return made;
}

static double share_of(const axis *axis, double value) { return (value - axis->low) / (axis->high - axis->low); }
static double x_at(double share) { return LEFT + share * (WIDTH - LEFT - RIGHT); }
static double y_at(double share) { return HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM); }

static label tick_label(const axis *axis, double share) {
    double value = axis->low + share * (axis->high - axis->low);
    label count;
    snprintf(count.text, sizeof count.text, "%.0f", value);
    return axis->unit ? with_unit(value, axis->unit) : count;
}

static void write_axes(FILE *file, const chart *chart) {
    for (int tick = 0; tick <= TICKS; tick++) {
        double share = (double)tick / TICKS, x = x_at(share), y = y_at(share);
        fprintf(file, "<path class='grid' d='M%.0f %dV%.0fM%d %.0fH%.0f'/>\n", x, TOP, y_at(0), LEFT, y, x_at(1));
        fprintf(file, "<text x='%.0f' y='%.0f' text-anchor='middle'>%s</text>\n", x, y_at(0) + 20,
                tick_label(&chart->time, share).text);
        fprintf(file, "<text x='%d' y='%.0f' text-anchor='end'>%s</text>\n", LEFT - 8, y + 4,
                tick_label(&chart->other, share).text);
    }
    fprintf(file, "<text x='%.0f' y='%d' text-anchor='middle'>%s</text>\n", x_at(0.5), HEIGHT - 8, chart->time.title);
    fprintf(file, "<text transform='translate(14 %.0f) rotate(-90)' text-anchor='middle'>%s</text>\n", y_at(0.5),
            chart->other.title);
}

static void write_dot(FILE *file, const chart *chart, size_t position, const char *style, int radius) {
    const gpucore_trial *trial = chart->study->trials[position];
    fprintf(file, "<circle class='%s' cx='%.1f' cy='%.1f' r='%d'><title>", style,
            x_at(share_of(&chart->time, trial->cost.seconds)),
            y_at(share_of(&chart->other, height_of(chart->study, position))), radius);
    write_escaped(file, trial->config);
    fputs("</title></circle>\n", file);
}

static void write_chart(FILE *file, const gpucore_study *study) {
    chart chart = lay_out_chart(study);
    if (chart.time.high == 0) return;
    fprintf(file, "<svg viewBox='0 0 %d %d' role='img' aria-label='The trials, by time and %s'>\n", WIDTH, HEIGHT,
            chart.other.title);
    write_axes(file, &chart);
    for (int on_front = 0; on_front <= 1; on_front++)
        for (size_t i = 0; i < study->trial_count; i++)
            if (is_shown(study, i) && study->trials[i]->is_on_front == on_front)
                write_dot(file, &chart, i, on_front ? "front" : "trial", on_front ? 5 : 3);
    if (is_shown(study, 0)) write_dot(file, &chart, 0, "default", 8);
    fputs("</svg>\n", file);
}

/* ---- The page ---- */

static void write_row(FILE *file, const char *role, const gpucore_trial *trial) {
    fprintf(file, "<tr><td>%s<td>%s<td>%s<td>%s<td><code>", role, with_unit(trial->cost.seconds, "s").text,
            with_unit(trial->cost.joules, "J").text, with_unit(trial->cost.watts, "W").text);
    write_escaped(file, trial->config);
    fputs("</code>\n", file);
}

/* NULL after the slowest. */
static const gpucore_trial *next_on_front(const gpucore_study *study, double after_seconds) {
    const gpucore_trial *next = NULL;
    for (size_t i = 0; i < study->trial_count; i++) {
        const gpucore_trial *trial = study->trials[i];
        if (trial->is_on_front && trial->cost.seconds > after_seconds &&
            (!next || trial->cost.seconds < next->cost.seconds))
            next = trial;
    }
    return next;
}

static void write_study(FILE *file, const char *name, const gpucore_study *study) {
    fputs("<h2>", file);
    write_escaped(file, name);
    fputs("</h2>\n<p><code>", file);
    write_escaped(file, study->problem);
    fprintf(file, "</code>: %zu of %zu configs tried.</p>\n", study->trial_count, study->config_count);
    if (!next_on_front(study, 0)) return;
    write_chart(file, study);
    fputs("<table><tr><th><th>time<th>energy<th>power<th>config\n", file);
    write_row(file, "default", study->trials[0]);
    for (const gpucore_trial *trial = next_on_front(study, 0); trial; trial = next_on_front(study, trial->cost.seconds))
        write_row(file, "front", trial);
    fputs("</table>\n", file);
}

void write_tuning_page(FILE *file, const tune_report *report) {
    fputs("<!doctype html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>\n"
          "<title>gpucore tuning</title>\n<style>\n"
          "body { font: 15px system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em }\n"
          "svg { max-width: 720px; font-size: 12px } code { font-size: 12px } th { text-align: left }\n"
          "td { padding: 2px 12px 2px 0; vertical-align: top } td:not(:last-child) { white-space: nowrap }\n"
          ".grid { stroke: #ddd; fill: none } .trial { fill: #999; opacity: .6 } .front { fill: #06c }\n"
          ".default { fill: none; stroke: #d50; stroke-width: 2 }\n</style>\n<h1>Tuning on ",
          file);
    write_escaped(file, report->device->name);
    fprintf(file, ", through %s</h1>\n", report->device->backend);
    fputs("<p>Each dot is a config, for one call: the front is blue, and an orange ring marks the default. "
          "Point at one for its name. A dash is a figure that was not measured.</p>\n",
          file);
    for (size_t i = 0; i < report->count; i++)
        for (size_t j = 0; gpucore_tuning_study(report->cases[i].tuning, j); j++)
            write_study(file, report->cases[i].name.text, gpucore_tuning_study(report->cases[i].tuning, j));
    fputs("</html>\n", file);
}

/* ---- The table ---- */

/* A spreadsheet takes a cell that starts with one of these for a formula, even in quotes. */
static void write_cell(FILE *file, const char *text) {
    fputs(*text && strchr("=+-@\t\r\n", *text) ? "\"'" : "\"", file);
    for (; *text; text++) {
        if (*text == '"') fputc('"', file);
        fputc(*text, file);
    }
    fputs("\",", file);
}

static void write_trials(FILE *file, const char *name, const gpucore_study *study) {
    static const char *const outcomes[] = {"", "measured", "not built", "not launched", "wrong"};
    for (size_t i = 0; i < study->trial_count; i++) {
        const gpucore_trial *trial = study->trials[i];
        const char *standing = trial->is_on_front   ? "front"
                               : trial->is_finalist ? "finalist"
                                                    : outcomes[trial->outcome];
        write_cell(file, name);
        write_cell(file, study->problem);
        write_cell(file, trial->config);
        fprintf(file, "%s,", standing);
        if (trial->cost.seconds > 0) fprintf(file, "%.5g", trial->cost.seconds);
        fputc(',', file);
        if (trial->cost.joules > 0) fprintf(file, "%.5g", trial->cost.joules);
        fputc('\n', file);
    }
}

void write_tuning_table(FILE *file, const tune_report *report) {
    fputs("case,problem,config,standing,seconds,joules\n", file);
    for (size_t i = 0; i < report->count; i++)
        for (size_t j = 0; gpucore_tuning_study(report->cases[i].tuning, j); j++)
            write_trials(file, report->cases[i].name.text, gpucore_tuning_study(report->cases[i].tuning, j));
}
