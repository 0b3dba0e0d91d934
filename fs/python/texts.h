/* Gathers the blocks of a text column in the form that pandas wants. All of this needs the GIL. */
#pragma once

#include "fs/python/call.h"
#include "fs/python/fill.h"

typedef struct Texts Texts;

/* Each gives NULL with an exception. The comments say what texts_finish() returns. */
Texts *texts_new_arrow(void);           /* a list of pairs of Arrow capsules */
Texts *texts_new_codes(int32_t *codes); /* the list of the texts that they stand for */
/* A capsule that owns an array of objects, and its address. Equal texts are mostly one object. */
Texts *texts_new_objects(size_t capacity, PyObject *null);
void texts_free(Texts *texts);

/* Adds the next @rows rows. False with an exception. */
bool texts_add(Texts *texts, BlockTexts *block, size_t rows);
PyObject *texts_finish(Texts *texts);
