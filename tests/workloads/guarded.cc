// Waits behind the C++ library's templates, which are no part of the program's own code.
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

std::mutex stock;
std::atomic<int> arrived;

__attribute__((noinline)) void restock()
{
	arrived++;
	std::lock_guard<std::mutex> guard(stock);

	while (arrived < 2)
		std::this_thread::yield();
	std::this_thread::sleep_for(std::chrono::milliseconds(150));
}

int main()
{
	std::thread first(restock), second(restock);

	first.join();
	second.join();
}
