/* Integers and decimals. Those of up to 18 digits are cells as they are. */
#include "store/base/vectorize.h"
#include "store/input/binary/arrays.h"

enum {
    WIDEST_BYTES = 32,
    LIMBS = WIDEST_BYTES / sizeof(uint64_t),
    SCALE_MAX = 1000,
};

/* Reads @bytes as a sign and a magnitude. False if that takes more than WIDEST_BYTES. */
static bool limbs_read(Text bytes, const ValueType *type, uint64_t limbs[LIMBS], bool *negative)
{
    const uint8_t *data = (const uint8_t *)bytes.bytes;
    size_t last = bytes.length - 1;
    *negative = type->kind != VALUE_UNSIGNED && data[type->big_endian ? 0 : last] >> 7;
    uint8_t flip = *negative ? 0xff : 0;
    for (size_t i = 0; i <= last; i++) {
        uint64_t byte = data[type->big_endian ? last - i : i] ^ flip;
        if (i < WIDEST_BYTES)
            limbs[i / 8] |= byte << 8 * (i % 8);
        else if (byte)
            return false;
    }
    for (size_t i = 0; *negative && i < LIMBS && !++limbs[i];)
        i++;
    return true;
}

static bool limbs_are_small(const uint64_t limbs[LIMBS])
{
    return !(limbs[1] | limbs[2] | limbs[3]) && limbs[0] < (uint64_t)POWERS_OF_TEN[DIGITS_MAX];
}

/* Leaves @limbs zero. */
static void limbs_print(GString *out, uint64_t limbs[LIMBS], bool negative, int scale)
{
    int count = 0;
    for (int i = scale; i < 0 && (limbs[0] | limbs[1] | limbs[2] | limbs[3]); i++)
        g_string_append_c(out, '0');
    do {
        __uint128_t rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 10)
            limbs[i] = (uint64_t)((rest = rest << 64 | limbs[i]) / 10);
        g_string_append_c(out, (char)('0' + rest));
        if (++count == scale)
            g_string_append_c(out, '.');
    } while ((limbs[0] | limbs[1] | limbs[2] | limbs[3]) || count <= scale);
    if (negative)
        g_string_append_c(out, '-');
    g_strreverse(out->str);
}

static bool scale_has_form(int scale)
{
    return scale >= 0 && scale <= DECIMALS_MAX;
}

static const char *spell_wide(const Values *values, size_t index, GString *buffer, Cell *cell)
{
    int scale = values->type.scale;
    uint64_t limbs[LIMBS] = {0};
    bool negative;
    Text bytes;
    if (!values_bytes(values, index, &bytes) || !bytes.length)
        return "is damaged";
    if (scale < -SCALE_MAX || scale > SCALE_MAX ||
        !limbs_read(bytes, &values->type, limbs, &negative))
        return "is a decimal with too many digits";
    if (limbs_are_small(limbs) && scale_has_form(scale)) {
        *cell = (Cell){.digits = negative ? -(int64_t)limbs[0] : (int64_t)limbs[0],
                       .form = (uint8_t)(FORM_INTEGER + scale)};
        return NULL;
    }
    limbs_print(buffer, limbs, negative, scale);
    *cell = cell_parse(buffer->str, buffer->len);
    return NULL;
}

VECTORIZED static bool all_are_small(const int64_t *values, size_t count, bool is_signed)
{
    uint64_t most = POWERS_OF_TEN[DIGITS_MAX] - 1, shift = is_signed ? most : 0, large = 0;
    for (size_t i = 0; i < count; i++)
        large |= (uint64_t)values[i] + shift > most + shift;
    return !large;
}

bool integers_read(const Values *values, Vector *vector, size_t at, ValueFault *fault)
{
    const ValueType *type = &values->type;
    bool is_word = type->width == 1 || type->width == 2 || type->width == 4 || type->width == 8;
    if (is_word && !type->big_endian && scale_has_form(type->scale)) {
        values_widen(values, 0, values->count, vector->values + at);
        if (all_are_small(vector->values + at, values->count, type->kind != VALUE_UNSIGNED)) {
            memset(vector->forms + at, FORM_INTEGER + type->scale, values->count);
            values_clear_nulls(values, vector, at);
            return true;
        }
    }
    return values_spell(values, spell_wide, vector, at, fault);
}
