#!/bin/bash
printf '0 2000 outer\n0x1000 0x20 LazyCompile:*inner app.js:1\r\n8 100 newer' >jit
printf '1000 T _text\n1010 t probe\t[module]\n' >kallsyms
