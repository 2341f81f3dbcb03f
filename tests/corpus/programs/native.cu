// The corpus's programs in CUDA C++. Usage: corpus-native NAME. It marks one warm step for `--window profiler`.

#include <cuda_profiler_api.h>

#include <functional>
#include <map>
#include <random>
#include <string>
#include <utility>

#include "native.h"

namespace corpus {

using Step = std::function<void()>;

template <class T>
std::vector<T> randomBelow(size_t count, unsigned limit) {
  std::minstd_rand random(count);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % limit);
  return values;
}

__device__ unsigned ownIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

constexpr unsigned kBodies = 49152;
constexpr unsigned kBodiesInTile = 128;

__global__ void attract(float4* velocities, const float4* bodies) {
  __shared__ float4 tile[kBodiesInTile];
  const float4 own = bodies[ownIndex()];
  float4 velocity = velocities[ownIndex()];
  for (unsigned first = 0; first < kBodies; first += kBodiesInTile) {
    __syncthreads();
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (const float4& other : tile) {
      const float3 to{other.x - own.x, other.y - own.y, other.z - own.z};
      const float nearness = rsqrtf(to.x * to.x + to.y * to.y + to.z * to.z + 1);
      const float pull = other.w * nearness * nearness * nearness;
      velocity = {velocity.x + pull * to.x, velocity.y + pull * to.y, velocity.z + pull * to.z, 0};
    }
  }
  velocities[ownIndex()] = velocity;
}

__global__ void drift(float* bodies, const float* velocities) { bodies[ownIndex()] += velocities[ownIndex()] / 1024; }

Step gravity() {
  float* bodies = uploaded(randomBelow<float>(size_t{4} * kBodies, 1000));
  float* velocities = uploaded(std::vector<float>(size_t{4} * kBodies));
  return [=] {
    for (int round = 0; round < 3; ++round) {
      attract<<<kBodies / kBodiesInTile, kBodiesInTile>>>(reinterpret_cast<float4*>(velocities),
                                                          reinterpret_cast<float4*>(bodies));
      drift<<<4 * kBodies / 256, 256>>>(bodies, velocities);
    }
  };
}

constexpr unsigned kCube = 256;
constexpr unsigned kCubeCells = kCube * kCube * kCube;

// Each thread walks down a part of one column.
__global__ void propagate(float* older, const float* field, const float* speeds) {
  constexpr unsigned kPlane = kCube * kCube;
  const unsigned depth = kCube / gridDim.y;
  for (unsigned level = blockIdx.y * depth; level < (blockIdx.y + 1) * depth; ++level) {
    const unsigned cell = level * kPlane + ownIndex();
    const auto both = [&](unsigned stride) {
      return field[(cell + stride) % kCubeCells] + field[(cell - stride) % kCubeCells];
    };
    const float curvature = both(1) + both(kCube) + both(kPlane) - 6 * field[cell];
    older[cell] = 2 * field[cell] - older[cell] + speeds[cell] / 1024 * curvature;
  }
}

Step seismicWave() {
  const std::vector<float> values = randomBelow<float>(kCubeCells, 100);
  return [older = uploaded(values), field = uploaded(values), speeds = uploaded(values)]() mutable {
    for (int round = 0; round < 16; ++round) {
      propagate<<<dim3(kCube, 8), kCube>>>(older, field, speeds);
      std::swap(older, field);
    }
  };
}

constexpr int kLatticeSide = 512;
constexpr int kSites = kLatticeSide * kLatticeSide;
constexpr int kDirections = 9;

__global__ void streamAndCollide(float* next, const float* flows) {
  const int site = static_cast<int>(ownIndex());
  float arriving[kDirections];
  float3 moments{};
  for (int way = 0; way < kDirections; ++way) {
    const int east = way % 3 - 1;
    const int north = way / 3 - 1;
    const float flow = arriving[way] = 1 + flows[way * kSites + (site + kSites - east - north * kLatticeSide) % kSites];
    moments = {moments.x + flow * static_cast<float>(east), moments.y + flow * static_cast<float>(north),
               moments.z + flow};
  }
  for (int way = 0; way < kDirections; ++way) {
    const int east = way % 3 - 1;
    const int north = way / 3 - 1;
    const float along = (moments.x * static_cast<float>(east) + moments.y * static_cast<float>(north)) / moments.z;
    next[way * kSites + site] = (arriving[way] + moments.z / kDirections * (1 + along)) / 2 - 1;
  }
}

Step latticeBoltzmann() {
  const std::vector<float> values = randomBelow<float>(size_t{kDirections} * kSites, 3);
  return [next = uploaded(values), flows = uploaded(values)]() mutable {
    for (int round = 0; round < 120; ++round) {
      streamAndCollide<<<kSites / 128, 128>>>(next, flows);
      std::swap(next, flows);
    }
  };
}

constexpr unsigned kVertices = 1U << 22;
constexpr unsigned kDegree = 6;

__global__ void visit(unsigned* levels, unsigned* hasGrown, const unsigned* edges, unsigned level) {
  if ((ownIndex() == 0 ? 1 : levels[ownIndex()]) != level) return;
  for (unsigned edge = 0; edge < kDegree; ++edge) {
    const unsigned neighbour = edges[ownIndex() * kDegree + edge];
    if (levels[neighbour] == 0) *hasGrown = levels[neighbour] = level + 1;
  }
}

Step breadthFirstSearch() {
  const unsigned* edges = uploaded(randomBelow<unsigned>(size_t{kDegree} * kVertices, kVertices));
  return [=, levels = uploaded(std::vector<unsigned>(kVertices)), hasGrown = uploaded(std::vector<unsigned>(1))] {
    check(cudaMemset(levels, 0, kVertices * sizeof(unsigned)));
    for (unsigned level = 1, reached = 1; reached == level; ++level) {
      visit<<<kVertices / 512, 512>>>(levels, hasGrown, edges, level);
      check(cudaMemcpy(&reached, hasGrown, sizeof reached, cudaMemcpyDeviceToHost));
    }
  };
}

constexpr unsigned kFrameSide = 1024;
constexpr unsigned kPixels = kFrameSide * kFrameSide;

// Rays through a lattice of spheres take very different numbers of steps.
__global__ void march(float* frame, float shift) {
  const unsigned row = ownIndex() / kFrameSide;
  const float2 ray{static_cast<float>(ownIndex() % kFrameSide) / kFrameSide, static_cast<float>(row) / kFrameSide};
  float depth = 0;
  for (float clear = 1; clear > 1e-3F && depth < 60; depth += clear) {
    const float3 off{ray.x * depth + shift, ray.y * depth, depth};
    const float3 near{off.x - floorf(off.x) - 0.5F, off.y - floorf(off.y) - 0.5F, off.z - floorf(off.z) - 0.5F};
    clear = 1 / rsqrtf(near.x * near.x + near.y * near.y + near.z * near.z) - 0.15F;
  }
  frame[ownIndex()] = depth;
}

__global__ void blur(float* out, const float* frame, unsigned stride) {
  float sum = 0;
  for (unsigned tap = 0; tap < 15; ++tap) sum += frame[(ownIndex() + tap * stride) % kPixels];
  out[ownIndex()] = sum / 15;
}

float* newFrame() { return uploaded(std::vector<float>(kPixels)); }

Step rayMarching() {
  return [frame = newFrame(), blurred = newFrame()] {
    for (int round = 0; round < 8; ++round) {
      march<<<kPixels / 64, 64>>>(frame, static_cast<float>(round) / 50);
      blur<<<kPixels / 256, 256>>>(blurred, frame, 1);
    }
  };
}

// Three streams each upload frames, filter them and download them.
Step videoPipeline() {
  struct Lane {
    cudaStream_t stream = createStream();
    float* frame = newFrame();
    float* spare = newFrame();
    float* onHost = nullptr;
  };
  std::vector<Lane> lanes(3);
  for (Lane& lane : lanes) check(cudaMallocHost(&lane.onHost, kPixels * sizeof(float)));
  return [=] {
    for (size_t round = 0; round < 12; ++round) {
      const auto& [stream, frame, spare, onHost] = lanes[round % lanes.size()];
      check(cudaMemcpyAsync(frame, onHost, kPixels * sizeof(float), cudaMemcpyHostToDevice, stream));
      for (int pass = 0; pass < 6; ++pass) {
        blur<<<kPixels / 256, 256, 0, stream>>>(spare, frame, 1);
        blur<<<kPixels / 256, 256, 0, stream>>>(frame, spare, kFrameSide);
      }
      check(cudaMemcpyAsync(onHost, frame, kPixels * sizeof(float), cudaMemcpyDeviceToHost, stream));
    }
  };
}

constexpr unsigned kLetters = 4096;
constexpr unsigned kLettersInTile = 32;

// Fills the tiles of one diagonal of an edit distance's table.
__global__ void align(unsigned* costs, const unsigned* letters, unsigned diagonal, unsigned firstTile) {
  constexpr unsigned kPitch = kLetters + 1;
  const unsigned row = (firstTile + blockIdx.x) * kLettersInTile + threadIdx.x + 1;
  const unsigned left = (diagonal - firstTile - blockIdx.x) * kLettersInTile + 1;
  for (unsigned turn = 0; turn < 2 * kLettersInTile; ++turn) {
    if (turn - threadIdx.x < kLettersInTile) {
      const unsigned column = left + turn - threadIdx.x;
      const unsigned cell = row * kPitch + column;
      const unsigned skipping = 1 + (costs[cell - 1] < costs[cell - kPitch] ? costs[cell - 1] : costs[cell - kPitch]);
      const unsigned pairing = costs[cell - kPitch - 1] + (letters[row] == letters[kPitch + column] ? 0 : 1);
      costs[cell] = skipping < pairing ? skipping : pairing;
    }
    __syncthreads();
  }
}

Step sequenceAlignment() {
  constexpr unsigned kTiles = kLetters / kLettersInTile;
  unsigned* costs = uploaded(std::vector<unsigned>(size_t{kLetters + 1} * (kLetters + 1)));
  return [=, letters = uploaded(randomBelow<unsigned>(size_t{2} * (kLetters + 1), 4))] {
    for (unsigned diagonal = 0; diagonal < 2 * kTiles - 1; ++diagonal) {
      const unsigned first = diagonal < kTiles ? 0 : diagonal - kTiles + 1;
      align<<<diagonal + 1 - 2 * first, kLettersInTile>>>(costs, letters, diagonal, first);
    }
  };
}

// The window ends with this kernel, which collect.py cuts off.
__global__ void mark() {}

}  // namespace corpus

int main(int count, char** words) {
  using namespace corpus;
  const std::map<std::string, Step (*)()> programs = {{"gravity", gravity},
                                                      {"seismic_wave", seismicWave},
                                                      {"lattice_boltzmann", latticeBoltzmann},
                                                      {"breadth_first_search", breadthFirstSearch},
                                                      {"ray_marching", rayMarching},
                                                      {"video_pipeline", videoPipeline},
                                                      {"sequence_alignment", sequenceAlignment}};
  if (count != 2 || programs.count(words[1]) == 0) {
    std::fprintf(stderr, "usage: corpus-native NAME\n");
    return 2;
  }
  const Step step = programs.at(words[1])();
  for (int round = 0; round < 4; ++round) {
    if (round == 3) check(cudaProfilerStart());
    step();
    check(cudaDeviceSynchronize());
  }
  mark<<<1, 1>>>();
  check(cudaProfilerStop());
}
