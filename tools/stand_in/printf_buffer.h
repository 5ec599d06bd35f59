// Prints a kernel's buffer as HIP 6 and 7 do, with their quirks. Where HIP would write outside a
// heap block or read outside a frame, this ends the process.

#define PRINTF_BUFFER_BYTES (4 << 20)

static void demand(int condition, const char *fault) {
  if (!condition) fprintf(stderr, "HIP would %s\n", fault), abort();
}

// An entry of the metadata is "0:0:NUMBER,FORMAT". Some escapes of C count there, but `\\` is none.
static char *listed_format(const char *list, uint64_t number) {
  for (unsigned left = unpack(&list); left--;) {
    size_t size = unpack(&list);
    char *entry = strndup(list, size), *from, *to = entry;
    list += size;
    if (strtoull(entry + strlen("0:0:"), &from, 16) != number) {
      free(entry);
      continue;
    }
    while (*++from) {
      const char *letters = "abfnrv", *letter = from[1] ? strchr(letters, from[1]) : NULL;
      if (*from == '\\' && letter) *to++ = "\a\b\f\n\r\v"[letter - letters], from++;
      else if (!strncmp(from, "\\72", 3)) *to++ = ':', from += 2;
      else *to++ = *from;
    }
    *to = 0;
    return entry;
  }
  return strdup("");
}

static void print_line(FILE *stream, const char *format, const char *value, const char *end) {
  while (*format) {
    if (*format != '%' || format[1] == '%') {
      fputc(*format, stream);
      format += *format == '%' ? 2 : 1;
      continue;
    }
    size_t size = strcspn(format, "diouxXfFeEgGaAcspn") + 1;
    char *conversion = strndup(format, size), letter = format[size - 1];
    union { uint64_t bits; double real; } word;
    demand(value < end, "run out of values");
    memcpy(&word, value, sizeof word);
    // A string is inline, and is taken to be as long as what it has printed.
    if (letter == 's') value += fprintf(stream, conversion, value) / 8 * 8;
    else if (strchr("fFeEgGaA", letter)) fprintf(stream, conversion, word.real);
    else fprintf(stream, conversion, word.bits);
    value += sizeof word, format += size;
    free(conversion);
  }
}

static void print_buffer(const uint32_t *buffer, const char *formats) {
  enum { TO_STDERR = 1, IS_LISTED = 2 };
  for (const char *frame = (const char *)(buffer + 2), *last = frame + buffer[0]; frame < last;) {
    uint32_t control = *(const uint32_t *)frame;
    const char *values = frame + 12, *end = frame + (control >> 2);
    demand(control & IS_LISTED, "copy a frame that holds its format into 4 bytes too few");
    demand(values <= end && end <= last, "read outside the frames");
    uint64_t number;
    memcpy(&number, frame + 4, sizeof number);
    char *format = listed_format(formats, number);
    demand((strlen(format) + 1) % 8 || values < end, "clear 7 bytes past its copy of a format");
    print_line(control & TO_STDERR ? stderr : stdout, format, values, end);
    free(format);
    frame = end;
  }
  fflush(stdout);
}
