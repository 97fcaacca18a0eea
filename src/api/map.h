/* ---- Statements for each element (docs/map.md) ----
 *
 *     gpucore_map(queue, "y = a * x + tanhf(b)",
 *                 GPUCORE_OPERANDS(gpucore_output("y", y), gpucore_real("a", 2), gpucore_input("x", x),
 *                                  gpucore_input("b", b)), NULL);
 *
 * The statements are in the kernel language. An operand is a variable there, of its own type, but that F16 and BF16
 * are `float`, and are rounded once as they are stored.
 */

typedef enum gpucore_operand_kind {
    GPUCORE_OPERAND_INPUT = 1,
    GPUCORE_OPERAND_OUTPUT,
    GPUCORE_OPERAND_SCALAR,
    GPUCORE_OPERAND_REAL,
    GPUCORE_OPERAND_COORDINATE,
    GPUCORE_OPERAND_POSITION
} gpucore_operand_kind;

typedef struct gpucore_operand {
    const char *name;
    gpucore_operand_kind kind;
    int axis;              /* of a coordinate */
    gpucore_tensor tensor; /* of a scalar, only its type counts */
    union {
        double real;
        unsigned char bytes[16];
    } value;
} gpucore_operand;

/* These can't fail: a wrong argument gives an operand that the operation refuses. `name` is not copied. */
GPUCORE_API gpucore_operand gpucore_input(const char *name, gpucore_tensor tensor); /* broadcast as in NumPy */
/* In a map it starts with the element's old value, which is read only if the statements use it. */
GPUCORE_API gpucore_operand gpucore_output(const char *name, gpucore_tensor tensor);
/* A `float`, or a `double` if any tensor of the call is F64 or COMPLEX128. */
GPUCORE_API gpucore_operand gpucore_real(const char *name, double value);
GPUCORE_API gpucore_operand gpucore_integer(const char *name, int64_t value); /* a `long long` */
/* One element of any type that isn't quantised, which is copied from `value`. */
GPUCORE_API gpucore_operand gpucore_scalar(const char *name, gpucore_type type, const void *value);
/* Where the element is, as a `long long`: its place on one axis, or in the row-major order of all. */
GPUCORE_API gpucore_operand gpucore_coordinate(const char *name, int axis);
GPUCORE_API gpucore_operand gpucore_position(const char *name);

/* In C, this stands for two arguments or fields: an array of these operands, and their count. */
#define GPUCORE_OPERANDS(...)                                                                                          \
    (const gpucore_operand[]){__VA_ARGS__}, sizeof((const gpucore_operand[]){__VA_ARGS__}) / sizeof(gpucore_operand)
#define GPUCORE_MAX_OPERANDS 24

/* Runs the statements for each element of the outputs, which have one shape. */
typedef struct gpucore_map_options {
    const char *definitions; /* functions, types and macros for the statements */
} gpucore_map_options;
GPUCORE_API gpucore_status gpucore_map(gpucore_queue *queue, const char *statements, const gpucore_operand *operands,
                                       size_t count, const gpucore_map_options *options);

/* Runs them for each element of the shape to which all the tensors broadcast. What they assign to an output is a term,
 * and the terms are reduced along the axes that the outputs lack, or where their extent is 1. */
typedef struct gpucore_map_reduce_options {
    const char *definitions;
    /* These three are statements too, which see the outputs and the scalars. With `how` of 0, `combine` merges another
     * partial result into theirs, in any order: "y = fmaxf(y, other.y)". `identity` gives the result of no terms:
     * "y = -INFINITY". */
    const char *combine, *identity;
    const char *finish; /* runs once on each result, before it is stored: "y = sqrtf(y)" */
} gpucore_map_reduce_options;
GPUCORE_API gpucore_status gpucore_map_reduce(gpucore_queue *queue, const char *statements,
                                              const gpucore_operand *operands, size_t count, gpucore_reduction how,
                                              const gpucore_map_reduce_options *options);
