// Reads an AMD code object. Its metadata is MessagePack with sorted keys, so all else that is asked
// of a kernel comes before its `.symbol`, and an argument's `.offset` before its `.value_kind`.

#include <elf.h>

// What follows the last such key.
static const char *after_last(const char *start, const char *end, const char *key) {
  for (const char *at = end - strlen(key); at >= start; at--)
    if (!memcmp(at, key, strlen(key))) return at + strlen(key);
  return NULL;
}

// Moves past a number, or past the length of a string or a list, and gives that.
static unsigned unpack(const char **at) {
  unsigned tag = *(const unsigned char *)(*at)++, number = 0;
  if (tag < 0xc0) return tag & (tag < 0x80 ? 127 : tag < 0xa0 ? 15 : 31);
  int bytes = 1 << (tag - (tag >= 0xdc ? 0xdb : tag >= 0xd9 ? 0xd9 : 0xcc));
  while (bytes--) number = number << 8 | *(const unsigned char *)(*at)++;
  return number;
}

static unsigned packed_number(const char *at) { return unpack(&at); }

// The part of the metadata that describes one kernel.
struct description { const char *start, *end; };

static struct description describe_kernel(const char *image, size_t size, const char *name) {
  for (const char *end = image + size; (end = after_last(image, end, "\xa7.symbol")); end--) {
    const char *symbol = end, *earlier = after_last(image, end - 1, "\xa7.symbol");
    if (unpack(&symbol) == strlen(name) + strlen(".kd") && !memcmp(symbol, name, strlen(name)))
      return (struct description){earlier ? earlier : image, end};
  }
  return (struct description){};
}

static const char *field(struct description kernel, const char *key) {
  return after_last(kernel.start, kernel.end, key);
}

// Among the kernel's arguments, or -1.
static int offset_of_hidden(struct description kernel, const char *kind) {
  const char *at = field(kernel, kind);
  return at ? (int)packed_number(after_last(kernel.start, at, ".offset")) : -1;
}

// The first contents of a variable that the code object exports.
static const char *find_variable(const char *image, const char *name, size_t *size) {
  const Elf64_Ehdr *header = (const void *)image;
  const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
  for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
    if (table->sh_type != SHT_DYNSYM) continue;
    const Elf64_Sym *symbol = (const void *)(image + table->sh_offset);
    for (size_t left = table->sh_size / sizeof *symbol; left--; symbol++) {
      if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT) continue;
      if (strcmp(image + sections[table->sh_link].sh_offset + symbol->st_name, name)) continue;
      const Elf64_Shdr *home = &sections[symbol->st_shndx];
      *size = symbol->st_size;
      return image + home->sh_offset + (symbol->st_value - home->sh_addr);
    }
  }
  return NULL;
}
