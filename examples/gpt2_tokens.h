/* GPT-2's tokenizer, from its vocab.json: byte pair encoding, in which a lower token merges first.
 */
#include <jansson.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { VOCABULARY = 50257, LONGEST_TOKEN = 256 };

static json_t *token_numbers; /* by their bytes */
static const char *token_texts[VOCABULARY];

/* vocab.json spells each byte as a letter, and the 68 bytes that are none as the letters from 256
 * on. */
static int load_tokens(const char *path)
{
    unsigned char byte_of[512];
    for (int byte = 0, spare = 256; byte < 256; byte++)
        byte_of[(byte > 32 && byte < 127) || (byte > 160 && byte != 173) ? byte : spare++] =
            (unsigned char)byte;
    setlocale(LC_CTYPE, "C.UTF-8");
    json_t *spelled = json_load_file(path, 0, NULL);
    const char *key = NULL;
    json_t *number = NULL;
    token_numbers = json_object();
    json_object_foreach(spelled, key, number)
    {
        wchar_t letters[LONGEST_TOKEN];
        char bytes[LONGEST_TOKEN] = "";
        size_t length = mbstowcs(letters, key, LONGEST_TOKEN - 1);
        for (size_t i = 0; i < length && length < LONGEST_TOKEN; i++)
            bytes[i] = (char)byte_of[letters[i] % 512];
        json_object_set_nocheck(token_numbers, bytes, number);
    }
    json_object_foreach(token_numbers, key, number)
        token_texts[(size_t)json_integer_value(number) % VOCABULARY] = key;
    json_decref(spelled);
    return json_object_size(token_numbers) == VOCABULARY;
}

static int token_of(const char *start, const char *end)
{
    const json_t *number = json_object_getn(token_numbers, start, (size_t)(end - start));
    return number ? (int)json_integer_value(number) : INT_MAX;
}

/* ' ' for space, 'a' for a letter, '0' for a digit, '.' for anything else, and 0 at the end. */
static int kind_at(const char *text, int *length)
{
    wchar_t letter = L'.';
    *length = mbtowc(&letter, text, MB_CUR_MAX);
    *length = *length < 0 ? 1 : *length;
    return !*text             ? 0
           : iswspace(letter) ? ' '
           : iswdigit(letter) ? '0'
           : iswalpha(letter) ? 'a'
                              : '.';
}

/* A word is an ending such as 'll, or a run of one kind with perhaps a blank before it. */
static const char *end_of_word(const char *text)
{
    static const char *const endings[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d", NULL};
    for (const char *const *ending = endings; *ending; ending++)
        if (strncmp(text, *ending, strlen(*ending)) == 0)
            return text + strlen(*ending);
    int length = 0;
    const char *end = text + (*text == ' ' && text[1] && kind_at(text + 1, &length) != ' ');
    const char *last = end;
    int kind = kind_at(end, &length);
    for (; kind_at(end, &length) == kind; end += length)
        last = end;
    return kind == ' ' && *end && last > text ? last : end;
}

/* `tokens` needs room for one for each byte, and one more. Returns how many there are. */
static int encode(const char *text, int *tokens)
{
    int count = 0;
    for (const char *end = text; *text; text = end) {
        end = end_of_word(text);
        int *starts = tokens + count; /* of the word's pieces, until they are settled */
        int pieces = (int)(end - text);
        for (int i = 0; i <= pieces; i++)
            starts[i] = i;
        for (;; pieces--) {
            int best = INT_MAX;
            int at = 0;
            for (int i = 0; i + 1 < pieces; i++) {
                int merged = token_of(text + starts[i], text + starts[i + 2]);
                at = merged < best ? i + 1 : at;
                best = merged < best ? merged : best;
            }
            if (at == 0)
                break;
            memmove(starts + at, starts + at + 1, (size_t)(pieces - at) * sizeof *starts);
        }
        for (int i = 0; i < pieces; i++)
            tokens[count++] = token_of(text + starts[i], text + starts[i + 1]);
    }
    return count;
}
