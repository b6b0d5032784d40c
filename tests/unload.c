/* Loads the library named on the command line, leaves work pending on a thread, and unloads it. */
#include <dlfcn.h>
#include <pthread.h>
#include <tensorcl/tensorcl.h>

#define CALL(name) (__extension__(__typeof__(&(name))) dlsym(library, #name))

static void *multiply_and_unload(void *library)
{
    CALL(tn_scope_begin)();
    tn_tensor x =
        CALL(tn_full)(CALL(tn_device_default)(), TN_F32, TN_DIMS(200, 200), CALL(tn_int)(0));
    tn_status status = TN_OK;
    for (int i = 0; i < 10 && status == TN_OK; i++) {
        x = CALL(tn_matmul)(x, x);
        status = CALL(tn_eval)(&x, 1);
    }
    return status == TN_OK && dlclose(library) == 0 ? library : NULL;
}

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    void *result = NULL;
    pthread_t thread;
    if (library && pthread_create(&thread, NULL, multiply_and_unload, library) == 0)
        pthread_join(thread, &result);
    return !result;
}
