/* A library for dlopen. Built under two values of PLUGIN_WORK, it differs in that name alone. */
void plugin_run(void);

static void PLUGIN_WORK(void)
{
}

void plugin_run(void)
{
    PLUGIN_WORK();
}
