c_stdlib: [sysroot]
c_stdlib_version: ["2.28"] # the first glibc with renameat2
cxx_compiler_version: ["16"]
