// Waits behind the C++ library's templates, which are no part of the program's own code.
#include <chrono>
#include <mutex>
#include <thread>

std::mutex stock;

__attribute__((noinline)) void restock()
{
	std::lock_guard<std::mutex> guard(stock);
	std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

int main()
{
	std::thread first(restock), second(restock);

	first.join();
	second.join();
}
