/* Owning a tn_tensor, and the common case of an elementwise call. Through cffi, the three calls
 * that make, check and release one cost more than all the library's work. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <tensorcl/tensorcl.h>

/* A handle is the tuple (id,), which is how cffi takes a tn_tensor. */
static PyTypeObject handle_type;

static tn_tensor tensor_of(PyObject *handle)
{
    return (tn_tensor){PyLong_AsUnsignedLongLongMask(PyTuple_GET_ITEM(handle, 0))};
}

static void handle_dealloc(PyObject *handle)
{
    tn_release(tensor_of(handle));
    PyTuple_Type.tp_dealloc(handle);
}

static PyObject *handle_new(tn_tensor t)
{
    PyObject *id = PyLong_FromUnsignedLongLong(t.id);
    PyObject *handle = id ? PyType_GenericAlloc(&handle_type, 1) : NULL;
    if (handle) {
        PyTuple_SET_ITEM(handle, 0, id);
    } else {
        Py_XDECREF(id);
        tn_release(t);
    }
    return handle;
}

static PyObject *own(PyObject *Py_UNUSED(module), PyObject *id)
{
    tn_tensor t = {PyLong_AsUnsignedLongLong(id)};
    return PyErr_Occurred() ? NULL : handle_new(t);
}

/* A new weak scalar, or for anything but a float or an int of 64 bits, TN_NONE. */
static tn_tensor scalar_of(PyObject *value)
{
    if (PyFloat_CheckExact(value))
        return tn_float(PyFloat_AS_DOUBLE(value));
    int unusable = !PyLong_CheckExact(value);
    long long integer = unusable ? 0 : PyLong_AsLongLongAndOverflow(value, &unusable);
    return unusable ? TN_NONE : tn_int(integer);
}

static PyObject *apply(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    void *address = count == 2 || count == 3 ? PyLong_AsVoidPtr(arguments[0]) : NULL;
    if (!address)
        return PyErr_Format(PyExc_TypeError, "apply takes a function and one or two operands");
    tn_tensor operands[2] = {{0}};
    tn_tensor scalars[2] = {{0}};
    for (int i = 1; i < count; i++)
        operands[i - 1] = Py_IS_TYPE(arguments[i], &handle_type)
                              ? tensor_of(arguments[i])
                              : (scalars[i - 1] = scalar_of(arguments[i]));
    PyThreadState *thread = PyEval_SaveThread(); /* any operation may evaluate early */
    tn_tensor result =
        count == 2 ? ((tn_tensor(*)(tn_tensor))address)(operands[0])
                   : ((tn_tensor(*)(tn_tensor, tn_tensor))address)(operands[0], operands[1]);
    for (int i = 0; i < 2; i++)
        if (scalars[i].id)
            tn_release(scalars[i]);
    PyEval_RestoreThread(thread);
    if (tn_check(result) == TN_OK)
        return handle_new(result);
    tn_release(result);
    Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit__handles(void)
{
    static PyMethodDef functions[] = {
        {"own", own, METH_O, NULL},
        {"apply", (PyCFunction)(void (*)(void))apply, METH_FASTCALL, NULL},
        {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "tensorcl._handles", .m_size = -1,
                                 .m_methods = functions};
    handle_type =
        (PyTypeObject){PyVarObject_HEAD_INIT(NULL, 0).tp_name = "tensorcl._handles.Handle",
                       .tp_base = &PyTuple_Type, .tp_dealloc = handle_dealloc,
                       .tp_flags = Py_TPFLAGS_DISALLOW_INSTANTIATION};
    return PyType_Ready(&handle_type) == 0 ? PyModule_Create(&module) : NULL;
}
