// Arithmetic on complex numbers, under the names that C++ gives it. A real operand may have any type, and the result
// has the wider precision of the two.
#pragma once
#include "kernels/common/complex.cuh"

template <typename A, typename B> using Wider = Complex<decltype((A)0 + (B)0)>;

template <typename A> __device__ Complex<A> operator+(Complex<A> a) { return a; }
template <typename A> __device__ Complex<A> operator-(Complex<A> a) { return Complex<A>(-a.real, -a.imag); }

template <typename A, typename B> __device__ Wider<A, B> operator+(Complex<A> a, Complex<B> b) {
    return Wider<A, B>(a.real + b.real, a.imag + b.imag);
}

template <typename A, typename B> __device__ Wider<A, B> operator-(Complex<A> a, Complex<B> b) {
    return Wider<A, B>(a.real - b.real, a.imag - b.imag);
}

template <typename A, typename B> __device__ Wider<A, B> operator*(Complex<A> a, Complex<B> b) {
    return Wider<A, B>(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real);
}

// Smith's method, which squares nothing and so overflows only where the result does.
template <typename A, typename B> __device__ Wider<A, B> operator/(Complex<A> a, Complex<B> b) {
    Wider<A, B> top = a, bottom = b;
    if (bottom.imag == 0) return Wider<A, B>(top.real / bottom.real, top.imag / bottom.real);
    if (fabs(bottom.real) < fabs(bottom.imag)) {
        top = Wider<A, B>(top.imag, -top.real);
        bottom = Wider<A, B>(bottom.imag, -bottom.real);
    }
    auto ratio = bottom.imag / bottom.real, size = bottom.real + bottom.imag * ratio;
    return Wider<A, B>((top.real + top.imag * ratio) / size, (top.imag - top.real * ratio) / size);
}

template <typename A, typename B> __device__ bool operator==(Complex<A> a, Complex<B> b) {
    return a.real == b.real && a.imag == b.imag;
}

template <typename A, typename B> __device__ bool operator!=(Complex<A> a, Complex<B> b) { return !(a == b); }

// ---- With a real number ----

template <typename A, typename B> __device__ Wider<A, B> operator+(Complex<A> a, B b) {
    return Wider<A, B>(a.real + b, a.imag);
}
template <typename A, typename B> __device__ Wider<A, B> operator-(Complex<A> a, B b) {
    return Wider<A, B>(a.real - b, a.imag);
}
template <typename A, typename B> __device__ Wider<A, B> operator*(Complex<A> a, B b) {
    return Wider<A, B>(a.real * b, a.imag * b);
}
template <typename A, typename B> __device__ Wider<A, B> operator/(Complex<A> a, B b) {
    return Wider<A, B>(a.real / b, a.imag / b);
}
template <typename A, typename B> __device__ Wider<A, B> operator+(A a, Complex<B> b) { return b + a; }
template <typename A, typename B> __device__ Wider<A, B> operator-(A a, Complex<B> b) { return -b + a; }
template <typename A, typename B> __device__ Wider<A, B> operator*(A a, Complex<B> b) { return b * a; }
template <typename A, typename B> __device__ Wider<A, B> operator/(A a, Complex<B> b) { return Wider<A, B>(a) / b; }
template <typename A, typename B> __device__ bool operator==(Complex<A> a, B b) { return a.real == b && a.imag == 0; }
template <typename A, typename B> __device__ bool operator!=(Complex<A> a, B b) { return !(a == b); }

template <typename A, typename B> __device__ void operator+=(Complex<A> &a, B b) { a = a + b; }
template <typename A, typename B> __device__ void operator-=(Complex<A> &a, B b) { a = a - b; }
template <typename A, typename B> __device__ void operator*=(Complex<A> &a, B b) { a = a * b; }
template <typename A, typename B> __device__ void operator/=(Complex<A> &a, B b) { a = a / b; }

// ---- Functions. Those with a cut have it along the negative reals. ----

template <typename Real> __device__ Real real(Complex<Real> z) { return z.real; }
template <typename Real> __device__ Real imag(Complex<Real> z) { return z.imag; }
template <typename Real> __device__ Real abs(Complex<Real> z) { return hypot(z.real, z.imag); }
template <typename Real> __device__ Real arg(Complex<Real> z) { return atan2(z.imag, z.real); }
template <typename Real> __device__ Real norm(Complex<Real> z) { return z.real * z.real + z.imag * z.imag; }
template <typename Real> __device__ Complex<Real> conj(Complex<Real> z) { return Complex<Real>(z.real, -z.imag); }

template <typename Real> __device__ Complex<Real> polar(Real size, Real angle) {
    return Complex<Real>(size * cos(angle), angle == 0 ? angle : size * sin(angle));
}

template <typename Real> __device__ Complex<Real> exp(Complex<Real> z) { return polar(exp(z.real), z.imag); }
template <typename Real> __device__ Complex<Real> log(Complex<Real> z) { return Complex<Real>(log(abs(z)), arg(z)); }

template <typename Real> __device__ Complex<Real> sqrt(Complex<Real> z) {
    if (z == 0) return Complex<Real>(0, z.imag);
    Real major = sqrt(fabs(z.real) / 2 + abs(z) / 2), minor = fabs(z.imag) / (2 * major);
    return z.real < 0 ? Complex<Real>(minor, copysign(major, z.imag)) : Complex<Real>(major, copysign(minor, z.imag));
}

template <typename Real, typename Power> __device__ auto pow(Complex<Real> z, Power power) -> decltype(z * power) {
    typedef decltype(z * power) Result;
    return power == 0 ? Result(1) : z == 0 ? Result(0) : exp(log(Result(z)) * power);
}

template <typename Real> __device__ Complex<Real> sin(Complex<Real> z) {
    return Complex<Real>(sin(z.real) * cosh(z.imag), cos(z.real) * sinh(z.imag));
}

template <typename Real> __device__ Complex<Real> cos(Complex<Real> z) {
    return Complex<Real>(cos(z.real) * cosh(z.imag), -sin(z.real) * sinh(z.imag));
}

template <typename Real> __device__ Complex<Real> tanh(Complex<Real> z) {
    Real level = tanh(z.real), slope = tan(z.imag);
    return Complex<Real>(level, slope) / Complex<Real>(1, level * slope);
}
