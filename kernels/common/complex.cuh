// Complex numbers, laid out as in C and NumPy. Their arithmetic is in complex_maths.cuh.
#pragma once

template <typename Real> struct __align__(2 * sizeof(Real)) Complex {
    Real real, imag;

    Complex() = default;
    __device__ Complex(Real real_part, Real imag_part = 0) : real(real_part), imag(imag_part) {}
    template <typename Other>
    __device__ Complex(const Complex<Other> &other) : real((Real)other.real), imag((Real)other.imag) {}
};

typedef Complex<float> complex64;
typedef Complex<double> complex128;
