/* Saves and loads what the translator has learnt. Its caches fill again, with the same results. */
#include "indexer/dialects/translator.h"

static void transfer_bindings(const struct catalog *catalog, struct codec *codec)
{
    int64_t types = (int64_t)catalog->types.count;
    int64_t saved_types = codec_number_within(codec, types, 0, types);
    for (int64_t id = 0; id < saved_types; id++) {
        struct binding *binding = catalog->types.items[id]->binding;
        TRANSFER_FLAG(codec, binding->was_seen);
        TRANSFER_FLAG(codec, binding->has_begun_span);
    }
}

/* A producer is known by the first type that it has. */
static void transfer_decoder(struct translator *translator, const struct catalog *catalog,
                             struct codec *codec)
{
    int64_t id = (int64_t)catalog->types.count - 1;
    int64_t first = -1;
    for (; id >= 0 && translator->decoder_producer; id--) {
        first = catalog->types.items[id]->producer == translator->decoder_producer ? id : first;
    }
    first = codec_number_within(codec, first, -1, (int64_t)catalog->types.count - 1);
    if (codec->is_loading && first >= 0) {
        translator->decoder_producer = catalog->types.items[first]->producer;
    }
    TRANSFER_WITHIN(codec, translator->state_decoder.encoding, ENCODING_OLD_BITS, ENCODING_SHIFTED);
    TRANSFER_FLAG(codec, translator->state_decoder.preempted_is_512);
}

/* One that was not known may be shown by the types that have been declared since. */
static void transfer_architecture(struct translator *translator, struct codec *codec)
{
    struct text name = codec_text(codec, text_of(translator_arch(translator)));
    if (codec->is_loading && name.data) {
        translator->architecture = architecture_named(name.data);
        codec_require(codec, translator->architecture != NULL);
    }
}

TRANSFERS_ALL_OF(translator, 287 + sizeof(struct action));

void translator_transfer(struct translator *translator, const struct catalog *catalog,
                         struct codec *codec)
{
    transfer_bindings(catalog, codec);
    transfer_decoder(translator, catalog, codec);
    transfer_architecture(translator, codec);
    TRANSFER_TALLY(codec, translator->stacks_without_user_callers);
    TRANSFER_TALLY(codec, translator->unnamed_calls);
    TRANSFER_FLAG(codec, translator->has_raw_calls);
}
