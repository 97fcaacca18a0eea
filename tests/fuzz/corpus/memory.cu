struct Item {
    char tag;
    double weight;
    short2 pair[2];
};
enum Kind : unsigned char { SMALL, LARGE = 7 };
__constant__ float table[3] = {1, 2.5f};
__device__ float *pick(float *a, int &n) { return n++ ? a + 1 : &a[2]; }
__global__ void k(Item *items, float4 *wide, half *h, int n) {
    __shared__ float tile[4][8];
    extern __shared__ unsigned char bytes[];
    float own[4] = {table[n]};
    *(float4 *)tile[1] = wide[n];
    Item &item = ((Item *)bytes)[n];
    item = items[n];
    switch (item.tag) {
    case SMALL: *pick(own, n) += *pick(tile[0], n); break;
    default: h[0] = own[n & 3] * item.weight;
    }
    do n -= pick(own, n) - own;
    while (n > LARGE);
}
