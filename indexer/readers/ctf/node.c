#include "indexer/readers/ctf/node.h"

#include <stdlib.h>

/* A name compared counts 1, and what takes memory counts more. LTTng's needs under 1%. */
enum {
    MAX_EFFORT = 100000000,
    EFFORT_OF_NODE = 100,
    EFFORT_OF_LINK = 25
};

/* Each is looked at whenever the field is decoded. */
enum {
    MAX_ALTERNATIVES = 1024
};

struct binder {
    struct ctf_metadata *metadata;
    struct ctf_scopes *scopes;
    enum ctf_scope scope;
    ARRAY(struct ctf_node *) found;
    ARRAY(struct ctf_choice) choices;
    struct error *error;
};

/* CTF 1.8 gives roles by name. So does LTTng for the CPU, in CTF 2 as well. */
static const struct {
    const char *name;
    enum ctf_scope scope;
    enum ctf_role role;
} named_roles[] = {
    {"magic", SCOPE_PACKET_HEADER, ROLE_MAGIC},
    {"uuid", SCOPE_PACKET_HEADER, ROLE_UUID},
    {"stream_id", SCOPE_PACKET_HEADER, ROLE_STREAM_CLASS},
    {"stream_instance_id", SCOPE_PACKET_HEADER, ROLE_STREAM_INSTANCE},
    {"packet_size", SCOPE_PACKET_CONTEXT, ROLE_PACKET_SIZE},
    {"content_size", SCOPE_PACKET_CONTEXT, ROLE_CONTENT_SIZE},
    {"timestamp_begin", SCOPE_PACKET_CONTEXT, ROLE_TIMESTAMP},
    {"timestamp_end", SCOPE_PACKET_CONTEXT, ROLE_END_TIMESTAMP},
    {"events_discarded", SCOPE_PACKET_CONTEXT, ROLE_DISCARDED},
    {"packet_seq_num", SCOPE_PACKET_CONTEXT, ROLE_SEQUENCE},
    {"cpu_id", SCOPE_PACKET_CONTEXT, ROLE_CPU},
    {"id", SCOPE_EVENT_HEADER, ROLE_EVENT_CLASS},
    {"timestamp", SCOPE_EVENT_HEADER, ROLE_TIMESTAMP},
};

static bool is_integer(const struct ctf_node *node)
{
    return node->type->kind == CTF_INTEGER || node->type->kind == CTF_VARIABLE_INTEGER;
}

static const char *name_of(const struct ctf_node *node)
{
    while (node->parent && !node->member->name[0]) {
        node = node->parent;
    }
    return node->member ? node->member->name : "";
}

static uint32_t roles_of(const struct binder *binder, const struct ctf_node *node)
{
    if (binder->scope > SCOPE_EVENT_HEADER || !node->member) {
        return 0;
    }
    uint32_t roles = node->type->roles;
    bool in_event_header = binder->scope == SCOPE_EVENT_HEADER;
    if (in_event_header && node->type->clock) {
        roles |= 1U << ROLE_TIMESTAMP;
    }
    for (size_t i = 0; i < COUNT_OF(named_roles) && (in_event_header || !node->parent->parent);
         i++) {
        if (named_roles[i].scope == binder->scope &&
            (binder->metadata->version == 1 || named_roles[i].role == ROLE_CPU) &&
            strcmp(named_roles[i].name, node->member->name) == 0) {
            roles |= 1U << named_roles[i].role;
        }
    }
    uint32_t uuid = 1U << ROLE_UUID;
    return is_integer(node) ? roles & ~uuid : roles & uuid;
}

static bool spend(struct binder *binder, size_t effort)
{
    binder->metadata->effort += effort;
    return binder->metadata->effort <= MAX_EFFORT ||
           error_set(binder->error,
                     "the types in use come to more than %d fields, with their names and links",
                     MAX_EFFORT / EFFORT_OF_NODE);
}

static struct ctf_node *enclosing_structure(const struct ctf_node *node)
{
    struct ctf_node *outer = node->parent;
    while (outer && outer->type->kind != CTF_STRUCTURE) {
        outer = outer->parent;
    }
    return outer;
}

static struct ctf_node *find_member(struct binder *binder, const struct ctf_node *structure,
                                    const char *name)
{
    struct ctf_node *loose = NULL;
    for (size_t i = structure->child_count; i-- > 0 && spend(binder, 1);) {
        struct ctf_node *child = &structure->children[i];
        if (strcmp(child->member->written_name, name) == 0) {
            return child;
        }
        if (binder->metadata->version == 1 &&
            strcmp(child->member->name, name + (name[0] == '_')) == 0) {
            loose = child;
        }
    }
    return loose;
}

/* Adds to `found` the integers that the rest of a path leads to. Only earlier fields exist yet. */
static void follow(struct binder *binder, struct ctf_node *node, const char *const *path,
                   size_t length)
{
    for (; node && length > 0 && node->type->kind == CTF_STRUCTURE; path++, length--) {
        node = *path ? find_member(binder, node, *path) : enclosing_structure(node);
    }
    if (!node || node->type->kind == CTF_STRUCTURE || !spend(binder, EFFORT_OF_LINK)) {
        return;
    }
    if (is_integer(node) && length == 0) {
        *ARRAY_ADD(binder->found) = node;
    }
    /* CTF 1.8 names the option that a path goes through. */
    struct ctf_node *option = length > 0 && *path && binder->metadata->version == 1
                                  ? find_member(binder, node, *path)
                                  : NULL;
    if (option) {
        follow(binder, option, path + 1, length - 1);
        return;
    }
    for (size_t i = 0; i < node->child_count; i++) {
        follow(binder, &node->children[i], path, length);
    }
}

static void search(struct binder *binder, const struct ctf_node *node)
{
    const struct ctf_location *location = node->type->location;
    struct ctf_node **roots = binder->scopes->roots;
    if (location->origin != SCOPE_RELATIVE) {
        follow(binder, roots[location->origin], location->path, location->length);
        return;
    }
    struct ctf_node *start = enclosing_structure(node);
    follow(binder, start, location->path, location->length);
    if (binder->metadata->version != 1) {
        return;
    }
    while (binder->found.count == 0 && start && (start = enclosing_structure(start))) {
        follow(binder, start, location->path, location->length);
    }
    for (size_t scope = binder->scope; binder->found.count == 0 && scope-- > 0;) {
        follow(binder, roots[scope], location->path, location->length);
    }
}

static bool bind_sources(struct binder *binder, struct ctf_node *node)
{
    binder->found.count = 0;
    if (node->type->location && node->type->location->length <= 2 * CTF_MAX_NESTING) {
        search(binder, node);
    }
    if (!spend(binder, 0)) {
        return false;
    }
    if (binder->found.count == 0) {
        return error_set(binder->error, "the length or selector of field '%s' is not found",
                         name_of(node));
    }
    if (binder->found.count > MAX_ALTERNATIVES) {
        return error_set(binder->error,
                         "the length or selector of field '%s' is in more than %d places",
                         name_of(node), MAX_ALTERNATIVES);
    }
    for (size_t i = 0; i < binder->found.count; i++) {
        struct ctf_node *source = binder->found.items[i];
        source->is_source = true;
        while (source->parent) {
            source = source->parent;
        }
        if (binder->scope > SCOPE_EVENT_HEADER &&
            source == binder->scopes->roots[SCOPE_EVENT_HEADER]) {
            binder->scopes->uses_event_header = true;
        }
    }
    node->source_count = (uint32_t)binder->found.count;
    node->sources = pool_copy(&binder->metadata->pool, binder->found.items,
                              binder->found.count * sizeof(struct ctf_node *));
    return true;
}

static void add_choice(struct binder *binder, const struct ctf_range *range,
                       const struct ctf_node *option)
{
    if (option && spend(binder, EFFORT_OF_LINK)) {
        *ARRAY_ADD(binder->choices) = (struct ctf_choice){range->low, range->high, option};
    }
}

/* CTF 2 selects an option by number, and CTF 1.8 by the label that has its name. */
static bool bind_choices(struct binder *binder, struct ctf_node *node)
{
    binder->choices.count = 0;
    for (size_t i = 0; i < node->child_count && spend(binder, 1); i++) {
        const struct ctf_member *option = node->children[i].member;
        for (size_t k = 0; k < option->range_count; k++) {
            add_choice(binder, &option->ranges[k], &node->children[i]);
        }
    }
    const struct ctf_type *selector = node->sources[0]->type;
    for (size_t i = 0; i < selector->label_count && spend(binder, 1); i++) {
        const struct ctf_range *label = &selector->labels[i];
        add_choice(binder, label, find_member(binder, node, label->label));
    }
    if (binder->choices.count > MAX_ALTERNATIVES) {
        return error_set(binder->error, "variant '%s' has more than %d choices", name_of(node),
                         MAX_ALTERNATIVES);
    }
    node->choice_count = (uint32_t)binder->choices.count;
    node->choices = pool_copy(&binder->metadata->pool, binder->choices.items,
                              binder->choices.count * sizeof *binder->choices.items);
    return spend(binder, 0);
}

static bool make_json_key(struct binder *binder, struct ctf_node *node, bool is_first)
{
    struct buffer key = {0};
    buffer_append_string(&key, is_first ? "" : ",");
    json_append_string(&key, node->member->name, strlen(node->member->name));
    buffer_append_char(&key, ':');
    node->json_key.data = pool_copy(&binder->metadata->pool, key.data, key.length);
    node->json_key.length = key.length;
    buffer_free(&key);
    return spend(binder, node->json_key.length);
}

static bool bind_node(struct binder *binder, struct ctf_node *node)
{
    const struct ctf_type *type = node->type;
    struct ctf_scopes *scopes = binder->scopes;
    enum ctf_byte_order order = type->order ? type->order : binder->metadata->order;
    node->is_big_endian = order == ORDER_BIG;
    node->roles = roles_of(binder, node);
    scopes->roles |= node->roles;
    if (ctf_has_role(node->roles, ROLE_TIMESTAMP) && type->clock) {
        scopes->clock = type->clock;
    }
    if (is_integer(node)) {
        node->slot = scopes->slot_count++;
    }
    bool selects = type->kind == CTF_VARIANT || type->kind == CTF_OPTIONAL;
    if (!spend(binder, type->member_count * EFFORT_OF_NODE) ||
        ((selects || type->location) && !bind_sources(binder, node))) {
        return false;
    }
    node->children = pool_allocate(&binder->metadata->pool, type->member_count * sizeof *node);
    for (size_t i = 0; i < type->member_count; i++) {
        struct ctf_node *child = &node->children[node->child_count++];
        const struct ctf_member *member = &type->members[i];
        *child = (struct ctf_node){.type = member->type, .member = member, .parent = node};
        bool has_key = type->kind == CTF_STRUCTURE && node->parent;
        if ((has_key && !make_json_key(binder, child, i == 0)) || !bind_node(binder, child)) {
            return false;
        }
    }
    return !selects || bind_choices(binder, node);
}

bool ctf_bind_scope(struct ctf_metadata *metadata, struct ctf_scopes *scopes, enum ctf_scope scope,
                    const struct ctf_type *type, struct error *error)
{
    if (!type) {
        return true;
    }
    struct binder binder = {.metadata = metadata, .scopes = scopes, .scope = scope, .error = error};
    struct ctf_node *root = pool_allocate(&metadata->pool, sizeof *root);
    root->type = type;
    scopes->roots[scope] = root;
    bool ok = bind_node(&binder, root);
    free(binder.found.items);
    free(binder.choices.items);
    return ok;
}
