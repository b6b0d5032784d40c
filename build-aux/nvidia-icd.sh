# shellcheck shell=sh
# Containers often have NVIDIA's OpenCL driver without the .icd file that registers it.

nvidia_opencl_library() {
    {
        PATH=$PATH:/sbin:/usr/sbin ldconfig -p | sed -n 's|.* => \(.*\)/libnvidia-opencl\.so\.1$|\1|p'
        echo "${LD_LIBRARY_PATH:-}:/usr/local/nvidia/lib64:/usr/local/nvidia/lib" | tr : '\n'
    } | while read -r folder; do
        if [ -n "$folder" ] && [ -e "$folder/libnvidia-opencl.so.1" ]; then
            echo "$folder/libnvidia-opencl.so.1"
        fi
    done | head -n 1
}

# If the driver is there unregistered, lists it beside the registered ones in the folder $1 (an
# absolute path), and points this shell's OpenCL programs at that folder.
register_nvidia_driver() {
    registered=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}
    driver=$(nvidia_opencl_library)
    if [ -z "$driver" ] || grep -qs libnvidia-opencl "$registered"/*.icd; then
        return 0
    fi
    mkdir -p "$1"
    for icd in "$registered"/*.icd; do
        [ ! -e "$icd" ] || cp "$icd" "$1"
    done
    echo "$driver" >"$1/nvidia.icd"
    export OCL_ICD_VENDORS="$1"
    export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${driver%/*}"
    echo "NVIDIA's OpenCL driver has no .icd file, so it is registered for this run only. For good:"
    echo "  sudo mkdir -p /etc/OpenCL/vendors && sudo cp $1/nvidia.icd /etc/OpenCL/vendors"
}
